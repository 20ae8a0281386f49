#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "protocol/request_writer.h"
#include "server/commands/common/handler.h"
#include "server/net/migration_links.h"
#include "store/rdb/payload.h"

namespace aerie {
namespace {

constexpr std::size_t key_position = 3;
constexpr std::size_t first_option = 6;

struct Migration {
  HostAndPort target;
  std::int64_t database = 0;
  std::chrono::milliseconds timeout{};
  bool copies = false;
  bool replaces = false;
  // A password, or a user and a password.
  Arguments credentials;
  Arguments keys;
};

Migration parse_migration(ArgumentReader& args) {
  Migration migration;
  migration.target.host = args.next();
  const std::string_view port = args.next();
  migration.keys = args.take(1);
  const std::string_view database = args.next();
  const std::string_view timeout = args.next();
  while (!args.done()) {
    if (args.accept("COPY")) {
      migration.copies = true;
    } else if (args.accept("REPLACE")) {
      migration.replaces = true;
    } else if (args.accept("AUTH")) {
      migration.credentials = args.take(1);
    } else if (args.accept("AUTH2")) {
      migration.credentials = args.take(2);
    } else if (args.accept("KEYS")) {
      if (!migration.keys.front().empty())
        fail("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string");
      migration.keys = args.rest();
    } else {
      fail(errors::syntax);
    }
  }
  const std::int64_t milliseconds = to_integer(timeout);
  migration.timeout = std::chrono::milliseconds(milliseconds > 0 ? milliseconds : 1000);
  migration.database = to_integer(database);
  migration.target.port = static_cast<int>(to_integer(port, 0, UINT16_MAX, "ERR Invalid port"));
  return migration;
}

std::optional<std::string> ask(MigrationLink& link, std::initializer_list<Word> head, Arguments tail = {}) {
  link.send(protocol::encode_command(head, tail));
  return link.read_error();
}

// These are answered before any key is sent, so that none can land in the wrong database.
std::optional<std::string> prepare(MigrationLink& link, const Migration& migration) {
  if (!migration.credentials.empty()) {
    if (auto error = ask(link, {"AUTH"}, migration.credentials)) return error;
  }
  if (link.database == migration.database) return std::nullopt;
  auto error = ask(link, {"SELECT", migration.database});
  if (!error) link.database = migration.database;
  return error;
}

void send_keys(Call& call, MigrationLink& link, Arguments keys, bool replaces) {
  constexpr std::size_t send_size = std::size_t{64} * 1024;
  constexpr std::string_view replace[] = {"REPLACE"};
  const Arguments options = replaces ? Arguments(replace) : Arguments();
  std::string requests;
  for (const std::string_view name : keys) {
    const KeyReader key = call.read(name, Use::peek);
    const store::rdb::Buffer payload = store::rdb::dump_value(key.value(), call.settings().rdbcompression);
    const Expiry expiry = key.expiry();
    const std::int64_t ttl = expiry ? std::max<std::int64_t>((*expiry - call.now()).count(), 1) : 0;
    protocol::append_command(
        requests, {call.settings().cluster_enabled ? "RESTORE-ASKING" : "RESTORE", name, ttl, payload.view()},
        options);
    if (requests.size() < send_size) continue;
    link.send(requests);
    requests.clear();
  }
  link.send(requests);
}

// Gives the target's first error, if any. The keys that it has taken are added to `taken`, also if this
// throws.
std::optional<std::string> transfer(Call& call, MigrationLink& link, const Migration& migration,
                                    std::vector<std::string_view>& taken) {
  std::optional<std::string> first_error = prepare(link, migration);
  if (first_error) return first_error;
  send_keys(call, link, migration.keys, migration.replaces);
  for (const std::string_view name : migration.keys) {
    std::optional<std::string> error = link.read_error();
    if (!error) taken.push_back(name);
    if (!first_error) first_error = std::move(error);
  }
  return first_error;
}

void remove_keys(Call& call, Arguments names) {
  for (const std::string_view name : names) {
    KeyWriter key = call.remove(name);
    if (!key) continue;
    key.erase();
    key.changed(events::del);
  }
  if (!names.empty()) call.propagate({"DEL"}, names);
}

void migrate(Call& call, MigrationLinks& links) {
  Migration migration = parse_migration(call.args);
  std::vector<std::string_view> present;
  for (const std::string_view name : migration.keys) {
    if (call.read(name)) present.push_back(name);
  }
  if (present.empty()) return call.reply.simple("NOKEY");
  migration.keys = present;

  std::vector<std::string_view> taken;
  std::string error;
  try {
    MigrationLink link = links.take(migration.target, migration.timeout);
    if (const auto refusal = transfer(call, link, migration, taken))
      error = "ERR Target instance replied with error: " + *refusal;
    links.keep(migration.target, std::move(link));
  } catch (const MigrationLink::Failure& failure) {
    error = failure.what();
  }
  if (!migration.copies) remove_keys(call, taken);
  if (error.empty()) {
    call.reply.ok();
  } else {
    call.reply.error(error);
  }
}

// A password may spell KEYS, and so may a key.
std::vector<KeyPosition> find_migrated_keys(Arguments words) {
  for (std::size_t index = first_option; index < words.size(); ++index) {
    if (is_keyword(words[index], "KEYS")) {
      std::vector<KeyPosition> keys;
      while (words[key_position].empty() && ++index < words.size())
        keys.push_back({index, KeyUse::rw_access_remove});
      return keys;
    }
    index += is_keyword(words[index], "AUTH") ? 1 : is_keyword(words[index], "AUTH2") ? 2 : 0;
  }
  return {{key_position, KeyUse::rw_access_remove}};
}

}  // namespace

void add_migrate_command(CommandTable& table, MigrationLinks& links) {
  constexpr KeySpec listed_keys{
      .use = KeyUse::rw_access_remove | KeyUse::incomplete, .index = -2, .keyword = "KEYS", .last = -1};
  table.add(Group::generic, AclCategory::keyspace,
            {{.name = "migrate",
              .run = with(links, migrate),
              .arity = -6,
              .flags = CommandFlag::write,
              .keys = {key_at(key_position, KeyUse::rw_access_remove), listed_keys},
              .syntax = "host port <key | \"\"> destination-db timeout [COPY] [REPLACE] "
                        "[AUTH password | AUTH2 username password] [KEYS key [key ...]]",
              .summary = "Moves keys to another server, and waits until it has them.",
              .acl = AclCategory::dangerous,
              .tips = "nondeterministic_output",
              .find_keys = find_migrated_keys}});
}

}  // namespace aerie
