#include "server/config/config.h"

#include <string>
#include <vector>

#include "server/acl/access.h"
#include "server/commands/common/handler.h"
#include "server/info/info.h"
#include "server/process/log.h"

namespace aerie {
namespace {

void get(Call& call, Config& config) {
  const std::vector<Config::Value> values = config.get(call.args.rest());
  call.reply.map(values.size());
  for (const auto& [name, value] : values) {
    call.reply.bulk(name);
    call.reply.bulk(value);
  }
}

void set(Call& call, Config& config) {
  std::vector<Config::Change> changes;
  while (!call.args.done()) changes.push_back({call.args.next(), call.args.next()});
  const bool is_trusted = is_permitted(call.settings().enable_protected_configs, call.session);
  try {
    config.set(changes, is_trusted ? Config::Protected::allowed : Config::Protected::refused);
  } catch (const ConfigError& error) {
    fail(std::string("ERR ") + error.what());
  }
  call.session.raise_output_limit();
  call.reply.ok();
}

void rewrite(Call& call, Config& config) {
  try {
    config.rewrite();
  } catch (const ConfigError& error) {
    log::warning("CONFIG REWRITE failed: {}", error.what());
    fail(std::string("ERR ") + error.what());
  }
  log::notice("CONFIG REWRITE executed with success.");
  call.reply.ok();
}

void resetstat(Call& call, const Info& info) {
  info.reset();
  call.reply.ok();
}

}  // namespace

void add_config_commands(CommandTable& table, Config& config, const Info& info) {
  using enum CommandFlag;
  constexpr CommandFlag flags = admin | noscript | loading | stale;
  table.add(Group::server, AclCategory::none,
            {{.name = "config",
              .arity = -2,
              .summary = "Reads and changes settings.",
              .subcommands = {
                  {.name = "get",
                   .run = with(config, get),
                   .arity = -3,
                   .flags = flags,
                   .syntax = "parameter [parameter ...]",
                   .summary = "Returns the settings that match glob patterns."},
                  {.name = "set",
                   .run = with(config, set),
                   .arity = -4,
                   .flags = flags,
                   .syntax = "parameter value [parameter value ...]",
                   .summary = "Changes settings: all of them or none.",
                   .tips = on_all_nodes},
                  {.name = "rewrite",
                   .run = with(config, rewrite),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Writes the settings back to the configuration file.",
                   .tips = on_all_nodes},
                  {.name = "resetstat",
                   .run = with(info, resetstat),
                   .arity = 2,
                   .flags = flags,
                   .summary = "Sets INFO's counters to zero.",
                   .tips = on_all_nodes},
                  help_row(),
              }}});
}

}  // namespace aerie
