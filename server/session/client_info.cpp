#include "server/session/client_info.h"

#include <chrono>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace aerie {
namespace {

std::string flags(const Session& session, const LinkDetails& link) {
  std::string letters;
  const auto add = [&](char letter, bool is_set) { letters.append(is_set, letter); };
  add('O', session.is_monitor);
  add('S', session.is_replica);
  add('M', session.origin == Session::Origin::primary);
  add('P', session.is_subscribed());
  add('x', session.in_transaction());
  add('b', session.is_blocked || session.is_paused);
  add('t', session.tracking->is_on);
  add('R', session.tracking->redirect_is_broken);
  add('B', session.tracking->by_broadcast);
  add('d', session.watch->has_changed);
  add('c', session.ending == Session::Ending::after_reply);
  add('A', session.ending == Session::Ending::now);
  add('U', link.is_unix_socket);
  add('r', session.reads_from_replicas);
  add('e', session.no_evict);
  add('T', session.no_touch);
  add('o', session.origin == Session::Origin::import);
  add('I', session.login->is_internal);
  add('N', letters.empty());
  return letters;
}

}  // namespace

std::string flag_letters(const Session& session) { return flags(session, session.link_details()); }

std::string describe_client(const Session& session, const Clock& clock) {
  std::string line;
  const auto add = [&]<class Value>(std::string_view name, const Value& value) {
    line.append(line.empty() ? "" : " ").append(name).append("=");
    if constexpr (std::is_integral_v<Value>) {
      line += std::to_string(value);
    } else {
      line += std::string_view(value);
    }
  };
  const auto seconds_since = [&](Clock::Steady time) {
    return (clock.steady() - time) / std::chrono::seconds(1);
  };
  const LinkDetails link = session.link_details();
  const std::size_t output = session.output.memory();
  add("id", session.id.get());
  add("addr", link.address);
  add("laddr", link.local_address);
  add("fd", link.descriptor);
  add("name", session.name);
  add("age", seconds_since(session.created));
  add("idle", seconds_since(session.last_active));
  add("flags", flags(session, link));
  add("db", session.db);
  add("sub", session.subscriptions->channels);
  add("psub", session.subscriptions->patterns);
  add("ssub", session.subscriptions->shard_channels);
  add("multi", session.in_transaction() ? std::int64_t{session.transaction->length} : -1);
  add("watch", session.watch->keys);
  add("qbuf", link.input_size);
  add("qbuf-free", link.input_capacity - link.input_size);
  // Arguments are views of the input, and all replies are in one list of blocks.
  add("argv-mem", 0);
  add("multi-mem", session.transaction->memory);
  for (const std::string_view name : {"rbs", "rbp", "obl"}) add(name, 0);
  add("oll", (output + protocol::OutputBuffer::block_size - 1) / protocol::OutputBuffer::block_size);
  add("omem", output);
  add("omem-shared", 0);
  add("omem-unshared", output);
  add("tot-mem", session.memory());
  add("events", link.waits_to_write ? "rw" : "r");
  add("cmd", session.last_command ? session.last_command->full_name : "NULL");
  add("user", session.login->user_name);
  add("redir", session.tracking->is_on ? static_cast<std::int64_t>(session.tracking->redirect) : -1);
  add("resp", session.reply.resp3() ? 3 : 2);
  add("lib-name", session.library_name);
  add("lib-ver", session.library_version);
  add("io-thread", 0);
  add("tot-net-in", link.bytes_read);
  add("tot-net-out", link.bytes_written);
  add("tot-cmds", session.commands_processed.get());
  add("tot-cpu-us", session.time_in_commands.get() / std::chrono::microseconds(1));
  return line;
}

}  // namespace aerie
