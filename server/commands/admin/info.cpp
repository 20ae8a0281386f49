#include "server/info/info.h"

#include <string>

#include "server/commands/common/handler.h"
#include "server/config/version.h"

namespace aerie {
namespace {

void report(Call& call, const Info& info) { call.reply.verbatim(info.report(call.args.rest())); }

void lolwut(Call& call) {
  if (call.args.accept("VERSION", 1)) call.args.next_integer();
  call.reply.verbatim("Aerie ver. " AERIE_VERSION "\nRedis ver. " + std::string(redis_version) + "\n");
}

}  // namespace

void add_info_commands(CommandTable& table, const Info& info) {
  using enum CommandFlag;
  table.add(Group::server, AclCategory::none,
            {
                {.name = "info",
                 .run = with(info, report),
                 .arity = -1,
                 .flags = loading | stale,
                 .syntax = "[section [section ...]]",
                 .summary = "Returns the server's state and statistics.",
                 .acl = AclCategory::dangerous,
                 .tips = "nondeterministic_output request_policy:all_shards response_policy:special"},
                {.name = "lolwut",
                 .run = lolwut,
                 .arity = -1,
                 .flags = readonly | fast,
                 .syntax = "[VERSION version]",
                 .summary = "Returns the server's version."},
            });
}

}  // namespace aerie
