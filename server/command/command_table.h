#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "server/command/command.h"

namespace aerie {

class CommandTable {
 public:
  // Adds a family's rows, each also in the category `acl`.
  void add(Group group, AclCategory acl, std::initializer_list<CommandRow> rows);
  // Adds subcommands to a command that another family has added.
  void extend(std::string_view parent, std::initializer_list<CommandRow> rows);
  // Makes clients call a command by another name, or by none if that is empty. False if `from` is unknown or
  // `to` is taken.
  bool rename(std::string_view from, std::string_view to);

  // The command that a request calls, or its subcommand if it has any and a second word is there. Null if
  // unknown.
  const Command* find(Arguments arguments) const {
    const Command* command = find(arguments[0]);
    if (!command || command->children.empty() || arguments.size() == 1) return command;
    return find_child(*command, arguments[1]);
  }
  // By the name that clients use, in any letter case.
  const Command* find(std::string_view name) const;
  // By the declared name, as "get" or "config|get", in any letter case.
  const Command* find_by_full_name(std::string_view full_name) const;

  // Commands and subcommands, by id.
  const std::deque<Command>& all() const { return commands_; }
  // The commands that clients can call, by the name that they use.
  const std::map<std::string, const Command*>& by_name() const { return by_name_; }

 private:
  struct Place {
    std::string_view name;
    const Command* command = nullptr;
  };

  static const Command* find_child(const Command& parent, std::string_view name);
  Command& adopt(const CommandRow& row, Group group, AclCategory acl, Command* parent);
  void index();

  std::deque<Command> commands_;
  std::map<std::string, const Command*> by_name_;
  std::array<Place, 1024> places_;
};

}  // namespace aerie
