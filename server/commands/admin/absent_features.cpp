// Aerie has no modules, but client libraries ask.
#include "server/commands/common/handler.h"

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

void add_absent_feature_commands(CommandTable& table) {
  using enum CommandFlag;
  table.add(Group::server, AclCategory::none,
            {{.name = "module",
              .arity = -2,
              .summary = "Answers that there are no modules.",
              .subcommands = {
                  {.name = "list",
                   .run = [](Call& call) { call.reply.array(0); },
                   .arity = 2,
                   .flags = admin | noscript,
                   .summary = "Returns an empty list.",
                   .tips = "nondeterministic_output_order"},
                  module_row("load", -3),
                  module_row("loadex", -3),
                  module_row("unload", 3),
                  help_row(),
              }}});
}

}  // namespace aerie
