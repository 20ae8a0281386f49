#include "server/command/command_table.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace aerie {
namespace {

bool acts_only_on_keys(Group group) {
  using enum Group;
  constexpr std::array of_data{generic,     string, list,   set,    sorted_set, hash,
                               hyperloglog, geo,    stream, bitmap, array};
  return std::ranges::find(of_data, group) != of_data.end();
}

AclCategory categories_of(CommandFlag flags, AclCategory declared) {
  AclCategory all = declared;
  const auto imply = [&](CommandFlag flag, AclCategory category) {
    if (has(flags, flag)) all = all | category;
  };
  imply(CommandFlag::write, AclCategory::write);
  if (!has(declared, AclCategory::scripting)) imply(CommandFlag::readonly, AclCategory::read);
  imply(CommandFlag::admin, AclCategory::admin | AclCategory::dangerous);
  imply(CommandFlag::pubsub, AclCategory::pubsub);
  imply(CommandFlag::blocking, AclCategory::blocking);
  return all | (has(flags, CommandFlag::fast) ? AclCategory::fast : AclCategory::slow);
}

bool is_plain(const KeySpec& spec) { return spec.keyword.empty() && spec.extent == KeySpec::Extent::range; }

// Joins the plain runs of keys that follow one another.
void set_key_range(Command& command) {
  for (const KeySpec& spec : command.keys) {
    if (!is_plain(spec)) continue;
    if (command.first_key == 0) {
      command.first_key = spec.index;
      command.key_step = spec.step;
    } else if (spec.index != command.last_key + 1 || spec.step != 1) {
      continue;
    }
    command.last_key = spec.last < 0 ? spec.last : spec.index + spec.last;
  }
  // A module's row declares what Redis's does, which may be only the first of its keys.
  const bool may_find_more = command.group == Group::module && command.find_keys;
  command.has_one_key = command.keys.size() == 1 && !may_find_more && command.first_key > 0 &&
                        command.first_key == command.last_key;
}

// Few names share their length, their ends and their middle.
std::size_t place_of(std::string_view name) {
  if (name.empty()) return 0;
  const auto letter = [&](std::size_t at) { return static_cast<std::uint8_t>(name[at]) | 0x20U; };
  const std::uint32_t traits =
      letter(0) | letter(name.size() / 2) << 8 | letter(name.size() - 1) << 16 | name.size() % 256 << 24;
  return traits * 0x9e3779b1U >> 22;
}

}  // namespace

bool Command::has_movable_keys() const { return !std::all_of(keys.begin(), keys.end(), is_plain); }

std::vector<KeyPosition> Command::keys_in(Arguments arguments) const {
  if (find_keys) return find_keys(arguments);
  std::vector<KeyPosition> found;
  for (const KeySpec& spec : keys) {
    if (!aerie::find_keys(spec, arguments, found)) return {};
  }
  return found;
}

void CommandTable::add(Group group, AclCategory acl, std::initializer_list<CommandRow> rows) {
  for (const CommandRow& row : rows) {
    // A command that only holds subcommands is in no category of its own.
    Command& command = adopt(row, group, row.run ? acl : AclCategory::none, nullptr);
    for (const CommandRow& child : row.subcommands) adopt(child, group, acl, &command);
    if (!by_name_.emplace(lowercase(row.name), &command).second)
      throw std::logic_error("two rows for " + command.full_name);
  }
  index();
}

void CommandTable::extend(std::string_view parent, std::initializer_list<CommandRow> rows) {
  Command& command = commands_[by_name_.at(std::string(parent))->id];
  for (const CommandRow& row : rows) adopt(row, command.group, AclCategory::none, &command);
}

Command& CommandTable::adopt(const CommandRow& row, Group group, AclCategory acl, Command* parent) {
  Command& command = commands_.emplace_back();
  static_cast<CommandRow&>(command) = row;
  command.subcommands.clear();
  command.acl = group == Group::module ? row.acl | acl : categories_of(row.flags, row.acl | acl);
  command.id = commands_.size() - 1;
  command.group = group;
  command.full_name = (parent ? parent->full_name + "|" : "") + std::string(row.name);
  command.parent = parent;
  if (parent) parent->children.push_back(&command);
  set_key_range(command);
  command.defers_argument_errors = !command.keys.empty() && acts_only_on_keys(command.group);
  return command;
}

bool CommandTable::rename(std::string_view from, std::string_view to) {
  const Command* command = find(from);
  if (!command || (find(to) && find(to) != command)) return false;
  by_name_.erase(lowercase(from));
  if (!to.empty()) by_name_.emplace(lowercase(to), command);
  index();
  return true;
}

void CommandTable::index() {
  if (by_name_.size() > places_.size() / 2) throw std::logic_error("too many commands for the table");
  places_.fill({});
  for (const auto& [name, command] : by_name_) {
    std::size_t at = place_of(name);
    while (places_[at].command) at = (at + 1) % places_.size();
    places_[at] = {name, command};
  }
}

const Command* CommandTable::find(std::string_view name) const {
  for (std::size_t at = place_of(name); places_[at].command; at = (at + 1) % places_.size()) {
    if (is_keyword(name, places_[at].name)) return places_[at].command;
  }
  return nullptr;
}

const Command* CommandTable::find_child(const Command& parent, std::string_view name) {
  for (const Command* child : parent.children) {
    if (is_keyword(name, child->name)) return child;
  }
  return nullptr;
}

const Command* CommandTable::find_by_full_name(std::string_view full_name) const {
  for (const Command& command : commands_) {
    if (is_keyword(full_name, command.full_name)) return &command;
  }
  return nullptr;
}

}  // namespace aerie
