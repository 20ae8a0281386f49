#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/acl/access.h"
#include "server/command/renaming.h"
#include "server/commands/common/handler.h"
#include "server/commands/common/scanning.h"
#include "store/keyspace/type_descriptor.h"

namespace aerie {
namespace {

// False if it had expired.
bool remove_key(Call& call, std::string_view name) {
  auto key = call.remove(name);
  if (!key) return false;
  key.erase();
  key.changed(events::del);
  // One for each key, since a cluster's keys are of many slots.
  call.propagate({"DEL", name});
  return true;
}

void rm(Call& call, Access& access, const CommandTable& table) {
  const store::Database& database = call.dataset().database(call.session.db);
  store::Cursor cursor = to_cursor(call.args.next(), database.cursor_limit());
  const ScanOptions options = ScanOptions::read(call.args, ScanOptions::Extra::type);
  std::array<std::string_view, 2> del_words{"del"};
  const Command& del = *find_despite_renaming(table, del_words);
  // Rules that were written to keep a user from deleting do not name this command.
  if (const Verdict verdict = access.judge({call.session, del, Arguments(del_words).first(1)});
      !verdict.passes())
    fail(verdict.error);

  // All names come first, so that running out of memory removes nothing.
  std::vector<std::string> names;
  std::size_t visited = 0;
  do {
    cursor = database.scan(cursor, [&](const store::Entry& entry) {
      ++visited;
      if (!options.matches(entry.key()) || !options.matches(entry.type())) return;
      del_words[1] = entry.key();
      if (Access::permits({call.session, del, del_words}) &&
          Access::may_write({call.session, call.command, call.args.all()}, entry.key()))
        names.emplace_back(entry.key());
    });
  } while (cursor != 0 && visited < options.count);

  std::int64_t removed = 0;
  for (const std::string& name : names) removed += remove_key(call, name) ? 1 : 0;
  call.reply.array(2);
  call.reply.bulk(std::to_string(cursor));
  call.reply.integer(removed);
}

}  // namespace

void add_rm_command(CommandTable& table, Access& access) {
  table.add(
      Group::generic, AclCategory::keyspace,
      {{.name = "rm",
        .run = [&access, &table](Call& call) { rm(call, access, table); },
        .arity = -2,
        .flags = CommandFlag::write,
        .syntax = "cursor [MATCH pattern] [TYPE type] [COUNT count]",
        .summary =
            "Removes the matching keys of one step of a scan, and returns the next cursor and their number.",
        .acl = AclCategory::dangerous,
        .tips = "nondeterministic_output request_policy:special response_policy:special"}});
}

}  // namespace aerie
