#include "server/commands/connection/client_filters.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <string>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/session/client_info.h"

namespace aerie {
namespace {

constexpr std::string_view negation = "NOT-";

// What making a filter may need.
struct Context {
  Call& call;
  const Access& access;
  const Clock& clock;
};

enum class ClientType : std::uint8_t { normal, primary, replica, pubsub };

ClientType type_of(const Session& session) {
  if (session.origin == Session::Origin::primary) return ClientType::primary;
  if (session.is_replica) return ClientType::replica;
  return session.is_subscribed() ? ClientType::pubsub : ClientType::normal;
}

ClientType to_type(std::string_view word) {
  if (is_keyword(word, "normal")) return ClientType::normal;
  if (is_keyword(word, "master") || is_keyword(word, "primary")) return ClientType::primary;
  if (is_keyword(word, "replica") || is_keyword(word, "slave")) return ClientType::replica;
  if (is_keyword(word, "pubsub")) return ClientType::pubsub;
  fail("ERR Unknown client type '" + std::string(excerpt(word)) + "'");
}

ClientFilter by_type(const Context& /*context*/, std::string_view word) {
  return [type = to_type(word)](const Session& session) { return type_of(session) == type; };
}

// Further IDs may follow the first.
ClientFilter by_ids(const Context& context, std::string_view first) {
  const auto to_id = [](std::string_view word) {
    return static_cast<std::uint64_t>(to_integer(word, 1, std::numeric_limits<std::int64_t>::max(),
                                                 "ERR client-id should be greater than 0"));
  };
  std::set<std::uint64_t> ids{to_id(first)};
  for (ArgumentReader& args = context.call.args; !args.done() && parse_integer(args.peek());)
    ids.insert(to_id(args.next()));
  return [ids = std::move(ids)](const Session& session) { return ids.contains(session.id); };
}

ClientFilter by_user(const Context& context, std::string_view name) {
  if (!context.access.has_user(name)) fail("ERR No such user '" + std::string(excerpt(name)) + "'");
  return [name](const Session& session) { return session.login->user_name == name; };
}

template <std::string LinkDetails::*end>
ClientFilter by_end(const Context& /*context*/, std::string_view address) {
  return [address](const Session& session) { return session.link_details().*end == address; };
}

ClientFilter by_ip(const Context& /*context*/, std::string_view ip) {
  return [ip](const Session& session) {
    const std::string address = session.link_details().address;
    const std::string_view host = std::string_view(address).substr(0, address.rfind(':'));
    return host == ip || (host.starts_with('[') && host.substr(1, host.size() - 2) == ip);
  };
}

template <std::string Session::*text>
ClientFilter by_text(const Context& /*context*/, std::string_view wanted) {
  return [wanted](const Session& session) { return session.*text == wanted; };
}

std::int64_t to_seconds(std::string_view word, const std::string& name) {
  const std::int64_t seconds = to_integer(word, "ERR " + name + " is not an integer or out of range");
  if (seconds <= 0) fail("ERR " + name + " should be greater than 0");
  return seconds;
}

ClientFilter by_age(const Context& context, std::string_view word) {
  return [now = context.clock.steady(), least = to_seconds(word, "maxage")](const Session& session) {
    return (now - session.created.get()) / std::chrono::seconds(1) >= least;
  };
}

ClientFilter by_idle_time(const Context& context, std::string_view word) {
  return [now = context.clock.steady(), least = to_seconds(word, "idle")](const Session& session) {
    return (now - session.last_active) / std::chrono::seconds(1) >= least;
  };
}

ClientFilter by_database(const Context& context, std::string_view word) {
  const std::int64_t db = to_integer(word, "ERR DB is not an integer or out of range");
  const int count = context.call.settings().databases;
  if (db < 0 || db >= count) fail("ERR DB number should be between 0 and " + std::to_string(count - 1));
  return [db](const Session& session) { return session.db == db; };
}

// A client must have all of them. Some of the letters are of states that only Valkey has.
ClientFilter by_flags(const Context& /*context*/, std::string_view letters) {
  if (letters.find_first_not_of("OSMPxbtRBdcuAUreTIiEN") != std::string_view::npos)
    fail("ERR Unknown flags found in the provided filter: " + std::string(excerpt(letters)));
  return [letters](const Session& session) {
    return letters.find_first_not_of(flag_letters(session)) == std::string_view::npos;
  };
}

ClientFilter by_capabilities(const Context& /*context*/, std::string_view letters) {
  if (letters.find_first_not_of('r') != std::string_view::npos)
    fail("ERR Unknown capa found in the provided filter: " + std::string(excerpt(letters)));
  return [letters](const Session& session) { return letters.empty() || session.follows_redirects(); };
}

struct FilterRow {
  std::string_view name;
  ClientFilter (*make)(const Context&, std::string_view value);
  bool can_be_negated = true;
};

constexpr auto rows = std::to_array<FilterRow>({{"ID", by_ids},
                                                {"TYPE", by_type},
                                                {"USER", by_user},
                                                {"ADDR", by_end<&LinkDetails::address>},
                                                {"LADDR", by_end<&LinkDetails::local_address>},
                                                {"IP", by_ip},
                                                {"NAME", by_text<&Session::name>},
                                                {"LIB-NAME", by_text<&Session::library_name>},
                                                {"LIB-VER", by_text<&Session::library_version>},
                                                {"DB", by_database},
                                                {"FLAGS", by_flags},
                                                {"CAPA", by_capabilities},
                                                {"MAXAGE", by_age, false},
                                                {"IDLE", by_idle_time, false}});

bool is_negated(std::string_view word) { return is_keyword(word.substr(0, negation.size()), negation); }

const FilterRow* find_row(std::string_view word) {
  for (const FilterRow& row : rows) {
    if (is_keyword(row.can_be_negated && is_negated(word) ? word.substr(negation.size()) : word, row.name))
      return &row;
  }
  return nullptr;
}

}  // namespace

ClientFilter by_address(std::string_view address) {
  return [address](const Session& session) { return session.link_details().address == address; };
}

bool is_client_filter(std::string_view word) { return find_row(word) || is_keyword(word, "SKIPME"); }

std::vector<ClientFilter> read_client_filters(Call& call, const Access& access, const Clock& clock,
                                              bool skips_caller) {
  std::vector<ClientFilter> filters;
  while (!call.args.done()) {
    if (call.args.accept("SKIPME", 1)) {
      skips_caller = call.args.accept("YES");
      if (!skips_caller && !call.args.accept("NO")) fail(errors::syntax);
      continue;
    }
    const std::string_view name = call.args.next();
    const FilterRow* row = find_row(name);
    if (!row) fail(errors::syntax);
    ClientFilter filter = row->make({call, access, clock}, call.args.next());
    filters.push_back(is_negated(name) ? ClientFilter(std::not_fn(std::move(filter))) : std::move(filter));
  }
  if (skips_caller)
    filters.emplace_back([&call](const Session& session) { return &session != &call.session; });
  return filters;
}

}  // namespace aerie
