#include "server/commands/common/help.h"

#include <string>

#include "server/commands/common/handler.h"

namespace aerie {
namespace {

void help(Call& call) {
  const auto& children = call.command.parent->children;
  begin_help(call, children.size());
  for (const Command* child : children) add_to_help(call, child->name, child->syntax, child->summary);
}

}  // namespace

void begin_help(Call& call, std::size_t subcommands) {
  call.reply.array(1 + 2 * subcommands);
  call.reply.simple(uppercase(call.args.all()[0]) +
                    " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
}

void add_to_help(Call& call, std::string_view name, std::string_view syntax, std::string_view summary) {
  call.reply.simple(uppercase(name) + (syntax.empty() ? "" : " ") + std::string(syntax));
  call.reply.simple("    " + std::string(summary));
}

void fail_subcommand(const Call& call) {
  constexpr std::size_t longest = 128;
  const Arguments words = call.args.all();
  fail("ERR unknown subcommand or wrong number of arguments for '" + std::string(excerpt(words[1], longest)) +
       "'. Try " + uppercase(words[0]) + " HELP.");
}

CommandRow help_row() {
  return {.name = "help",
          .run = help,
          .arity = 2,
          .flags = CommandFlag::loading | CommandFlag::stale,
          .summary = "Lists the subcommands."};
}

}  // namespace aerie
