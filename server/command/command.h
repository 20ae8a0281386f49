#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/flags.h"
#include "server/command/arguments.h"
#include "server/command/command_stats.h"
#include "server/command/key_spec.h"

// What a command is, apart from its handler's body. A CommandRow declares it, with KeySpecs for where its
// keys are, and CommandTable finds it by name. A handler reads its words with arguments.h, and fails with
// errors.h.
namespace aerie {
namespace store {
class Value;
}
class Call;
class Session;
struct Request;

// Redis's flags, under its names.
enum class CommandFlag : std::uint32_t {
  none = 0,
  write = 1 << 0,
  readonly = 1 << 1,
  denyoom = 1 << 2,
  admin = 1 << 3,
  pubsub = 1 << 4,
  noscript = 1 << 5,
  blocking = 1 << 6,
  loading = 1 << 7,
  stale = 1 << 8,
  skip_monitor = 1 << 9,
  skip_slowlog = 1 << 10,
  fast = 1 << 11,
  no_auth = 1 << 12,
  no_mandatory_keys = 1 << 13,
  no_async_loading = 1 << 14,
  no_multi = 1 << 15,
  allow_busy = 1 << 16,
  // COMMAND does not show this one: the command is no write, yet replicas may get something from it.
  may_replicate = 1 << 17,
  // It runs as if ASKING had come first.
  asking = 1 << 18,
};
void is_bit_set(CommandFlag);

// In the order that COMMAND INFO lists them.
enum class AclCategory : std::uint32_t {
  none = 0,
  keyspace = 1 << 0,
  read = 1 << 1,
  write = 1 << 2,
  set = 1 << 3,
  sortedset = 1 << 4,
  list = 1 << 5,
  hash = 1 << 6,
  string = 1 << 7,
  array = 1 << 8,
  bitmap = 1 << 9,
  hyperloglog = 1 << 10,
  geo = 1 << 11,
  stream = 1 << 12,
  pubsub = 1 << 13,
  admin = 1 << 14,
  fast = 1 << 15,
  slow = 1 << 16,
  blocking = 1 << 17,
  dangerous = 1 << 18,
  connection = 1 << 19,
  transaction = 1 << 20,
  scripting = 1 << 21,
  json = 1 << 22,
  bloom = 1 << 23,
  cuckoo = 1 << 24,
  cms = 1 << 25,
  topk = 1 << 26,
  tdigest = 1 << 27,
};
void is_bit_set(AclCategory);

// As COMMAND DOCS groups them.
enum class Group : std::uint8_t {
  generic,
  string,
  list,
  set,
  sorted_set,
  hash,
  pubsub,
  transactions,
  connection,
  server,
  scripting,
  hyperloglog,
  cluster,
  geo,
  stream,
  bitmap,
  array,
  // Redis has these in modules. Their rows name all their categories, since none follows from a flag.
  module,
};

using Handler = std::function<void(Call&)>;

// For a handler that needs a subsystem: `.run = with(pubsub, publish)` calls publish(call, pubsub).
template <class Subsystem>
Handler with(Subsystem& subsystem, void (*handler)(Call&, std::type_identity_t<Subsystem>&)) {
  return [&subsystem, handler](Call& call) { handler(call, subsystem); };
}

// Asks for the memory that a command will need inside its first key's value, some time before it runs. It is
// called with round 0, 1, 2... until it returns false, and what one round asks for has arrived by the next.
// The value may be of any type, and the request has the right arity but may be wrong in any other way.
using Prefetch = bool (*)(const store::Value& value, Arguments arguments, int round);

// A command, as it is declared beside its handler.
struct CommandRow {
  std::string_view name;
  // A command with subcommands needs one only if it can be called bare.
  Handler run;
  // The number of words, names included; if negative, the least number.
  int arity = 0;
  CommandFlag flags = CommandFlag::none;
  std::vector<KeySpec> keys;
  // As in the manual: `key seconds [NX | XX]`, `<LEFT | RIGHT>`, `field value [field value ...]`.
  std::string_view syntax;
  std::string_view summary;
  // Beside those that follow from the flags and the family.
  AclCategory acl = AclCategory::none;
  // Redis's command tips, separated by spaces.
  std::string_view tips;
  Prefetch prefetch = nullptr;
  // Where `keys` cannot say it all. It is given a request of the right arity.
  std::vector<KeyPosition> (*find_keys)(Arguments) = nullptr;
  // Where `flags` cannot say what a request will do, as for EXEC and scripts. Gates judge by this.
  std::function<CommandFlag(const Request&)> find_flags;
  // Replies in the engine's place, when a client's request is refused before it runs.
  std::function<void(Session&, std::string_view error)> refuse;
  std::vector<CommandRow> subcommands;
};

// Subcommands included.
inline constexpr std::size_t max_commands = 1024;

// A row in the table. There `acl` is complete, and the subcommands are in `children`.
struct Command : CommandRow {
  bool is(CommandFlag any) const { return has(flags, any); }
  bool accepts(std::size_t words) const {
    return arity < 0 ? words >= static_cast<std::size_t>(-arity) : words == static_cast<std::size_t>(arity);
  }
  // Whether the three numbers below miss some keys.
  bool has_movable_keys() const;
  // The keys of a request of the right arity; none if it is malformed. Shard channels are among them, as
  // `not_key`.
  std::vector<KeyPosition> keys_in(Arguments arguments) const;

  // As COMMAND INFO gives them: 0 if there is no key, and `last_key` from the end if negative.
  int first_key = 0;
  int last_key = 0;
  int key_step = 0;
  // Whether every request has exactly the one at `first_key`.
  bool has_one_key = false;
  // Whether it acts on nothing but its keys, and so may go on past a bad argument as if they were missing.
  bool defers_argument_errors = false;
  mutable CommandStats stats;
  // Counts from 0 over all commands and subcommands.
  std::size_t id = 0;
  Group group = Group::generic;
  // "get", or "config|get".
  std::string full_name;
  const Command* parent = nullptr;
  std::vector<const Command*> children;
};

// A known command with the right number of words.
struct Request {
  // What it will really do: see CommandRow::find_flags.
  CommandFlag flags() const { return command.find_flags ? command.find_flags(*this) : command.flags; }
  bool is(CommandFlag any) const { return has(flags(), any); }

  Session& session;
  const Command& command;
  Arguments arguments;
};

struct QueuedCommand {
  const Command* command;
  OwnedArguments arguments;
};

inline bool is_exec(const Command& command) {
  return command.group == Group::transactions && command.name == "exec";
}

}  // namespace aerie
