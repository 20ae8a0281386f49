// Aerie loads no modules, but lists those whose types it has.
#include "server/commands/common/handler.h"
#include "server/commands/common/module_list.h"

namespace aerie {
namespace {

void no_modules(Call& call) { call.reply.error("ERR This server does not support modules"); }

CommandRow module_row(std::string_view name, int arity) {
  using enum CommandFlag;
  return {.name = name,
          .run = no_modules,
          .arity = arity,
          .flags = admin | noscript | no_async_loading,
          .summary = "Answers that modules are not supported."};
}

}  // namespace

void add_module_command(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::server, AclCategory::none,
            {{.name = "module",
              .arity = -2,
              .summary = "Lists the modules that are built in.",
              .subcommands = {
                  {.name = "list",
                   .run = [](Call& call) { write_module_list(call.reply); },
                   .arity = 2,
                   .flags = admin | noscript,
                   .summary = "Returns the modules that are built in.",
                   .tips = "nondeterministic_output_order"},
                  module_row("load", -3),
                  module_row("loadex", -3),
                  module_row("unload", 3),
                  help_row(),
              }}});
}

}  // namespace aerie
