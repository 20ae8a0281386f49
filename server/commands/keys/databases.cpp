#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "server/commands/common/handler.h"
#include "server/commands/common/scanning.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie {
namespace {

const store::Database& keys_of(const Call& call) { return call.dataset().database(call.session.db); }

void dbsize(Call& call) { call.reply.integer(static_cast<std::int64_t>(keys_of(call).size())); }

void keys(Call& call) {
  const std::string_view pattern = call.args.next();
  const bool takes_all = pattern == "*";
  const ReplyWriter::Placeholder start = call.reply.defer();
  std::size_t count = 0;
  store::Cursor cursor = 0;
  do {
    cursor = keys_of(call).scan(cursor, [&](const store::Entry& entry) {
      if (entry.expired_by(call.now()) || !(takes_all || glob_match(pattern, entry.key()))) return;
      call.reply.bulk(entry.key());
      ++count;
    });
  } while (cursor != 0 && !call.reply.abandoned());
  call.reply.finish_array(start, count);
}

void scan(Call& call) {
  const store::Cursor start = to_cursor(call.args.next(), keys_of(call).cursor_limit());
  const ScanOptions options = ScanOptions::read(call.args, ScanOptions::Extra::type);
  reply_with_scan(call.reply, start, options,
                  [&](store::Cursor cursor) { return scan_keys(call, cursor, options); });
}

void randomkey(Call& call) {
  // Where expired keys are only hidden, all may be. Like Redis, this then settles for one of them.
  constexpr int max_hidden = 100;
  Random random(random_seed());
  int hidden = 0;
  while (const store::Entry* entry = keys_of(call).random(random)) {
    if (is_live(call, *entry) || (!call.dataset().removes_expired() && ++hidden == max_hidden)) {
      return call.reply.bulk(entry->key());
    }
  }
  call.reply.null();
}

void flush(Call& call, std::optional<int> db) {
  // Either way the keys go at once, and their memory in slices.
  if (!call.args.accept("sync")) call.args.accept("async");
  call.args.expect_end();
  call.dataset().flush(db);
  call.changed(0);
  call.reply.ok();
}

void flushdb(Call& call) { flush(call, call.session.db); }
void flushall(Call& call) { flush(call, std::nullopt); }

void swapdb(Call& call) {
  if (call.settings().cluster_enabled) fail("ERR SWAPDB is not allowed in cluster mode");
  const auto next_index = [&](std::string_view error) {
    using Limits = std::numeric_limits<int>;
    return static_cast<int>(to_integer(call.args.next(), Limits::min(), Limits::max(), error));
  };
  const int first = next_index("ERR invalid first DB index");
  const int second = next_index("ERR invalid second DB index");
  for (const int db : {first, second}) {
    if (db < 0 || db >= call.dataset().database_count()) fail(errors::no_such_database);
  }
  if (first != second) call.dataset().swap(first, second);
  call.changed(0);
  call.reply.ok();
}

}  // namespace

void add_database_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::generic, AclCategory::keyspace,
            {
                {.name = "keys",
                 .run = keys,
                 .arity = 2,
                 .flags = readonly,
                 .syntax = "pattern",
                 .summary = "Lists all keys that match a pattern, in one step.",
                 .acl = AclCategory::dangerous,
                 .tips = "request_policy:all_shards nondeterministic_output_order"},
                {.name = "scan",
                 .run = scan,
                 .arity = -2,
                 .flags = readonly,
                 .syntax = "cursor [MATCH pattern] [COUNT count] [TYPE type]",
                 .summary = "Lists keys, a few at a time.",
                 .tips = "nondeterministic_output request_policy:special response_policy:special"},
                {.name = "randomkey",
                 .run = randomkey,
                 .arity = 1,
                 .flags = readonly,
                 .summary = "Picks a key at random.",
                 .tips = "request_policy:all_shards response_policy:special nondeterministic_output"},
            });
  table.add(Group::server, AclCategory::keyspace,
            {
                {.name = "dbsize",
                 .run = dbsize,
                 .arity = 1,
                 .flags = readonly | fast,
                 .summary = "Counts the keys of the selected database.",
                 .tips = "request_policy:all_shards response_policy:agg_sum"},
                {.name = "flushdb",
                 .run = flushdb,
                 .arity = -1,
                 .flags = write,
                 .syntax = "[ASYNC | SYNC]",
                 .summary = "Empties the selected database.",
                 .acl = AclCategory::dangerous,
                 .tips = on_all_shards},
                {.name = "flushall",
                 .run = flushall,
                 .arity = -1,
                 .flags = write,
                 .syntax = "[ASYNC | SYNC]",
                 .summary = "Empties every database.",
                 .acl = AclCategory::dangerous,
                 .tips = on_all_shards},
                {.name = "swapdb",
                 .run = swapdb,
                 .arity = 3,
                 .flags = write | fast,
                 .syntax = "index1 index2",
                 .summary = "Exchanges the keys of two databases.",
                 .acl = AclCategory::dangerous},
            });
}

}  // namespace aerie
