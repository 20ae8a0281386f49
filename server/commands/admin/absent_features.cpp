// Aerie has neither clusters nor modules, but client libraries ask.
#include "server/commands/common/handler.h"

namespace aerie {
namespace {

void no_cluster(Call& call) { call.reply.error("ERR This instance has cluster support disabled"); }
void no_modules(Call& call) { call.reply.error("ERR This server does not support modules"); }

// Outside a cluster, these two are for clients that have said CLIENT CAPA REDIRECT.
CommandRow read_mode_row(std::string_view name, bool reads_from_replicas, std::string_view summary) {
  const auto run = [reads_from_replicas](Call& call) {
    if (!call.session.follows_redirects()) return no_cluster(call);
    call.session.reads_from_replicas = reads_from_replicas;
    call.reply.ok();
  };
  using enum CommandFlag;
  return {.name = name, .run = run, .arity = 1, .flags = loading | stale | fast, .summary = summary};
}

CommandRow cluster_row(std::string_view name, int arity, CommandFlag flags, std::string_view tips = {}) {
  return {.name = name,
          .run = no_cluster,
          .arity = arity,
          .flags = flags,
          .summary = "Answers that there is no cluster.",
          .tips = tips};
}

void add_cluster_commands(CommandTable& table) {
  using enum CommandFlag;
  constexpr CommandFlag reading = loading | stale;
  constexpr CommandFlag changing = admin | stale | no_async_loading;
  constexpr std::string_view varies = "nondeterministic_output";
  table.add(Group::cluster, AclCategory::connection,
            {cluster_row("asking", 1, fast),
             read_mode_row("readonly", true, "Lets a replica answer this connection's reads."),
             read_mode_row("readwrite", false, "Undoes READONLY.")});
  table.add(Group::cluster, AclCategory::none,
            {{.name = "cluster", .arity = -2, .summary = "Answers that there is no cluster."}});
  table.extend("cluster", {
                              cluster_row("addslots", -3, changing),
                              cluster_row("addslotsrange", -4, changing),
                              cluster_row("bumpepoch", 2, changing, varies),
                              cluster_row("count-failure-reports", 3, admin | reading, varies),
                              cluster_row("countkeysinslot", 3, stale),
                              cluster_row("delslots", -3, changing),
                              cluster_row("delslotsrange", -4, changing),
                              cluster_row("failover", -2, changing),
                              cluster_row("flushslots", 2, changing),
                              cluster_row("forget", 3, changing),
                              cluster_row("getkeysinslot", 4, stale, varies),
                              cluster_row("help", 2, reading),
                              cluster_row("info", 2, reading, varies),
                              cluster_row("keyslot", 3, reading),
                              cluster_row("links", 2, reading, varies),
                              cluster_row("meet", -4, changing),
                              cluster_row("migration", -4, changing),
                              cluster_row("myid", 2, reading),
                              cluster_row("myshardid", 2, reading, varies),
                              cluster_row("nodes", 2, reading, varies),
                              cluster_row("replicas", 3, admin | reading, varies),
                              cluster_row("replicate", 3, changing),
                              cluster_row("reset", -2, admin | noscript | stale),
                              cluster_row("saveconfig", 2, changing),
                              cluster_row("set-config-epoch", 3, changing),
                              cluster_row("setslot", -4, changing),
                              cluster_row("shards", 2, reading, varies),
                              cluster_row("slaves", 3, admin | reading, varies),
                              cluster_row("slot-stats", -4, reading,
                                          "nondeterministic_output request_policy:all_shards"),
                              cluster_row("slots", 2, reading, varies),
                              cluster_row("syncslots", -3, changing, varies),
                          });
}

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
  add_cluster_commands(table);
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
