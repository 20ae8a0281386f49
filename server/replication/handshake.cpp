#include "server/replication/handshake.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "base/random.h"
#include "protocol/request_writer.h"
#include "server/config/syntax.h"
#include "server/process/log.h"

namespace aerie {
namespace {

int announced_port(const Settings& settings) {
  if (settings.replica_announce_port != 0) return settings.replica_announce_port;
  return settings.tls_replication && settings.tls_port != 0 ? settings.tls_port : settings.port;
}

bool is_refusal_to_strangers(std::string_view answer) {
  return answer.starts_with("-NOAUTH") || answer.starts_with("-NOPERM") ||
         answer.starts_with("-ERR operation not permitted");
}

}  // namespace

std::optional<std::string> take_line(InputBuffer& input) {
  constexpr std::size_t longest = 4096;
  while (!input.empty()) {
    const std::string_view start = input.view().substr(0, longest);
    const std::size_t end = start.find('\n');
    if (end == std::string_view::npos) {
      if (start.size() == longest) throw std::runtime_error("it does not speak the protocol");
      break;
    }
    std::string line(start.substr(0, end));
    input.consume(end + 1);
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) return line;
  }
  return std::nullopt;
}

Handshake::Handshake(const Settings& settings, const ReplicationStream& stream, PrimaryLink& link,
                     bool takes_over)
    : link_(link), takes_over_(takes_over) {
  const auto tell = [&](const std::string& name, const std::string& value) {
    questions_.push_back({Kind::detail, {"REPLCONF", name, value}});
  };
  questions_.push_back({Kind::ping, {"PING"}});
  if (!settings.masterauth.empty()) {
    questions_.push_back({Kind::auth, {"AUTH"}});
    if (!settings.masteruser.empty()) questions_.back().words.push_back(settings.masteruser);
    questions_.back().words.push_back(settings.masterauth);
  }
  tell("listening-port", std::to_string(announced_port(settings)));
  if (!settings.replica_announce_ip.empty()) tell("ip-address", settings.replica_announce_ip);
  questions_.push_back({Kind::detail, {"REPLCONF", "capa", "eof", "capa", "psync2"}});
  // Redis refuses this one. Without it, Valkey sends no snapshot of data in which hash fields expire.
  tell("version", "9.0.0");

  if (stream.is_kept()) own_id_ = stream.id();
  questions_.push_back(
      {Kind::psync, {"PSYNC", own_id_.value_or("?"), std::to_string(own_id_ ? stream.offset() + 1 : -1)}});
  if (takes_over) questions_.back().words.emplace_back("FAILOVER");
  ask();
}

void Handshake::ask() {
  std::string request;
  protocol::append_command(request, std::span<const std::string>(questions_.front().words));
  link_.send(request);
}

void Handshake::advance() {
  link_.send("");
  while (!questions_.empty()) {
    const std::optional<std::string> answer = take_line(link_.input);
    if (!answer) return;
    if (!is_acceptable(questions_.front().kind, *answer)) {
      constexpr std::size_t longest_shown = 200;
      // A server that has no AUTH quotes the password back.
      const std::size_t safe =
          questions_.front().kind == Kind::auth ? answer->find_first_of("'`\"") : SIZE_MAX;
      throw std::runtime_error("it answers " + questions_.front().words[0] + " with " +
                               answer->substr(0, std::min(safe, longest_shown)));
    }
    questions_.pop_front();
    if (!questions_.empty()) ask();
  }
}

bool Handshake::is_acceptable(Kind kind, std::string_view answer) {
  switch (kind) {
    case Kind::ping: return answer.starts_with('+') || is_refusal_to_strangers(answer);
    case Kind::auth: return answer.starts_with('+');
    case Kind::detail:
      knows_replconf_ |= answer.starts_with('+');
      return answer.starts_with('+') || answer.starts_with('-');
    case Kind::psync: break;
  }
  return take_psync(answer);
}

bool Handshake::take_psync(std::string_view answer) {
  const std::vector<std::string> words = syntax::split_at_spaces(std::string(answer));
  if (words.size() == 3 && words[0] == "+FULLRESYNC") {
    rdb_position = StreamPosition::parse(words[1], words[2]);
  } else if (own_id_ && !words.empty() && words[0] == "+CONTINUE") {
    const std::string& id = words.size() > 1 ? words[1] : *own_id_;
    if (StreamPosition::parse(id, "0")) continuation = {id};
  } else if (!takes_over_ && (answer.starts_with("-ERR") || answer.starts_with("-NOPERM"))) {
    fall_back_to_sync(answer);
  }
  return rdb_position || continuation;
}

// The snapshot then comes with no ID and no offset, so no later link can continue from it.
void Handshake::fall_back_to_sync(std::string_view refusal) {
  log::notice("The primary does not take PSYNC, so SYNC is tried: {}",
              refusal.substr(0, refusal.find(',')).substr(0, 200));
  link_.send(protocol::encode_command({"SYNC"}));
  rdb_position = StreamPosition{random_hex(StreamPosition::id_length)};
  takes_acknowledgements = knows_replconf_;
}

}  // namespace aerie
