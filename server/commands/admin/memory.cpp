#include <fmt/core.h>
#include <malloc.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "server/commands/admin/memory_reports.h"
#include "server/commands/common/handler.h"
#include "server/info/info.h"
#include "server/monitoring/memory_meter.h"

namespace aerie {
namespace {

// The figures of MEMORY STATS that are fields of INFO, which every subsystem has filled in.
constexpr auto figures_from_info = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"peak.allocated", "used_memory_peak"},
    {"total.allocated", "used_memory"},
    {"startup.allocated", "used_memory_startup"},
    {"replication.backlog", "mem_replication_backlog"},
    {"clients.slaves", "mem_clients_slaves"},
    {"clients.normal", "mem_clients_normal"},
    {"cluster.links", "mem_cluster_links"},
    {"aof.buffer", "mem_aof_buffer"},
    {"lua.caches", "used_memory_scripts_eval"},
    {"functions.caches", "used_memory_functions"},
    {"script.VMs", "used_memory_vm_total"},
    {"overhead.total", "used_memory_overhead"},
    {"dataset.bytes", "used_memory_dataset"},
    {"dataset.percentage", "used_memory_dataset_perc"},
    {"peak.percentage", "used_memory_peak_perc"},
    {"allocator.allocated", "allocator_allocated"},
    {"allocator.active", "allocator_active"},
    {"allocator.resident", "allocator_resident"},
    {"allocator-fragmentation.ratio", "allocator_frag_ratio"},
    {"allocator-fragmentation.bytes", "allocator_frag_bytes"},
    {"allocator-rss.ratio", "allocator_rss_ratio"},
    {"allocator-rss.bytes", "allocator_rss_bytes"},
    {"rss-overhead.ratio", "rss_overhead_ratio"},
    {"rss-overhead.bytes", "rss_overhead_bytes"},
    {"fragmentation", "mem_fragmentation_ratio"},
    {"fragmentation.bytes", "mem_fragmentation_bytes"},
});

void usage(Call& call) {
  const std::string_view name = call.args.next();
  // The figure is exact, so there is nothing to sample.
  while (call.args.accept("SAMPLES", 1)) {
    if (call.args.next_integer() < 0) fail(errors::syntax);
  }
  call.args.expect_end();
  const KeyReader key = call.read(name, Use::peek);
  if (key) {
    call.reply.integer(static_cast<std::int64_t>(memory_usage_of(key.value().entry())));
  } else {
    call.reply.null();
  }
}

// Gives the number of entries that it has written.
std::size_t write_databases(ReplyWriter& reply, const Dataset& dataset) {
  std::size_t count = 0;
  for (int db = 0; db < dataset.database_count(); ++db) {
    if (dataset.database(db).size() == 0) continue;
    reply.bulk("db." + std::to_string(db));
    reply.map(2);
    reply_field(reply, "overhead.hashtable.main", dataset.database(db).table_memory());
    reply_field(reply, "overhead.hashtable.expires", 0);
    ++count;
  }
  return count;
}

void stats(Call& call, MemoryMeter& meter, const Info& info) {
  const MemoryReport report = meter.report();
  const InfoFields fields = info.fields(InfoSection::memory);
  ReplyWriter& reply = call.reply;
  const ReplyWriter::Placeholder placeholder = reply.defer();
  for (const auto& [name, field] : figures_from_info) {
    const std::string_view value = fields.get(field);
    reply.bulk(name);
    const auto whole = parse_integer(value);
    if (whole) {
      reply.integer(*whole);
    } else {
      reply.real(to_double(value.substr(0, value.find('%'))));
    }
  }
  reply_field(reply, "keys.count", report.keys);
  reply_field(reply, "keys.bytes-per-key",
              report.keys == 0 ? 0 : (report.heap.used - report.heap.foreign) / report.keys);
  reply.finish_map(placeholder, figures_from_info.size() + 2 + write_databases(reply, call.dataset()));
}

void malloc_stats(Call& call) {
  const store::heap::Usage heap = store::heap::usage();
  call.reply.verbatim(
      fmt::format("in use: {}\ntaken from the system: {}\nfree but scattered: {}\nready to give back: {}\nin "
                  "use outside the slabs: {}\n",
                  heap.used, heap.held, heap.scattered, heap.idle, heap.foreign));
}

void purge(Call& call) {
  while (store::heap::give_back_some()) continue;
  malloc_trim(0);
  call.reply.ok();
}

}  // namespace

void add_memory_commands(CommandTable& table, MemoryMeter& meter, SlicedReports& reports,
                         const Sessions& sessions, const Info& info) {
  constexpr std::string_view tips =
      "nondeterministic_output request_policy:all_shards response_policy:special";
  table.add(Group::server, AclCategory::none,
            {{.name = "memory",
              .arity = -2,
              .summary = "Reports on memory.",
              .subcommands = {
                  {.name = "usage",
                   .run = usage,
                   .arity = -3,
                   .flags = CommandFlag::readonly,
                   .keys = {key_at(2, KeyUse::ro)},
                   .syntax = "key [SAMPLES count]",
                   .summary = "Returns the bytes that a key and its value take."},
                  {.name = "stats",
                   .run = [&](Call& call) { stats(call, meter, info); },
                   .arity = 2,
                   .summary = "Returns details of memory use.",
                   .tips = tips},
                  {.name = "topkeys",
                   .run = with(reports, memory_reports::top_keys),
                   .arity = -2,
                   .syntax = "[COUNT count]",
                   .summary = "Returns the keys that take the most memory.",
                   .tips = tips},
                  {.name = "prefixes",
                   .run = with(reports, memory_reports::prefixes),
                   .arity = -2,
                   .syntax = "[COUNT count]",
                   .summary = "Returns the prefixes whose keys take the most memory.",
                   .tips = tips},
                  {.name = "doctor",
                   .run = [&](Call& call) { memory_reports::doctor(call, reports, meter, sessions, table); },
                   .arity = 2,
                   .summary = "Reports memory problems, with advice.",
                   .tips = tips},
                  {.name = "malloc-stats",
                   .run = malloc_stats,
                   .arity = 2,
                   .summary = "Returns the allocator's totals.",
                   .tips = tips},
                  {.name = "purge",
                   .run = purge,
                   .arity = 2,
                   .summary = "Returns idle memory to the system.",
                   .tips = on_all_shards},
                  help_row(),
              }}});
}

}  // namespace aerie
