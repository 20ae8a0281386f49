#include "server/monitoring/server_info.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "base/random.h"
#include "server/config/built_in_modules.h"
#include "server/config/version.h"
#include "server/process/resources.h"
#include "store/memory/heap.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;
using std::chrono::floor;
using std::chrono::seconds;

constexpr std::size_t id_length = 40;

// Monitors read these, which count forks, I/O threads and other things that Aerie does not have. Cluster mode
// replaces its own.
void add_absent_machinery(Info& info) {
  using enum InfoSection;
  const auto add_zeros = [&](InfoSection section, const std::vector<std::string_view>& names) {
    info.add(section, [names](InfoFields& fields) {
      for (const std::string_view name : names) fields.set(name, 0);
    });
  };
  add_zeros(memory, {"mem_cluster_links", "mem_overhead_db_hashtable_rehashing"});
  add_zeros(persistence, {"current_cow_size_age", "module_fork_in_progress", "module_fork_last_cow_size"});
  add_zeros(stats, {"latest_fork_usec", "total_forks", "io_threaded_reads_processed",
                    "io_threaded_writes_processed"});
  info.add(modules, [](InfoFields& fields) {
    for (const BuiltInModule& module : built_in_modules) {
      fields.add("module", fmt::format("name={},ver={},api=1,filters=0,usedby=[],using=[],options=[]",
                                       module.name, module.version));
    }
  });
  add_zeros(cluster, {"cluster_enabled"});
}

std::string shown(const Config& config, std::string_view name) { return config.get({&name, 1}).at(0).value; }
std::int64_t unix_seconds(Time time) { return floor<seconds>(time).time_since_epoch().count(); }
std::string percent(std::size_t part, std::size_t whole) {
  return fmt::format("{:.2f}%", 100 * ratio(part, whole));
}

std::string executable_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::string system_name() {
  utsname names{};
  uname(&names);
  return fmt::format("{} {} {}", +names.sysname, +names.release, +names.machine);
}

void listeners(InfoFields& fields, const Settings& settings) {
  std::string addresses;
  for (const auto& [host, optional] : settings.bind)
    addresses += fmt::format(",bind={}{}", optional ? "-" : "", host);
  int count = 0;
  const auto add = [&](const std::string& text) { fields.set(fmt::format("listener{}", count++), text); };
  if (settings.port != 0) add(fmt::format("name=tcp{},port={}", addresses, settings.port));
  if (!settings.unixsocket.empty()) add("name=unix,bind=" + settings.unixsocket);
  if (settings.tls_port != 0) add(fmt::format("name=tls{},port={}", addresses, settings.tls_port));
}

void cpu(InfoFields& fields) {
  const auto set = [&](std::string_view suffix, CpuTime time) {
    const auto show = [](std::chrono::duration<double> part) { return fmt::format("{:.6f}", part.count()); };
    fields.set(fmt::format("used_cpu_sys{}", suffix), show(time.system));
    fields.set(fmt::format("used_cpu_user{}", suffix), show(time.user));
  };
  set("", process_cpu_time());
  set("_children", {});
  set("_main_thread", thread_cpu_time());
}

void fragmentation(InfoFields& fields, const MemoryReport& report) {
  const auto compare = [&](std::string_view name, std::size_t outer, std::size_t inner) {
    fields.set(fmt::format("{}_ratio", name), ratio(outer, inner));
    fields.set(fmt::format("{}_bytes", name), excess(outer, inner));
  };
  const store::heap::Usage& heap = report.heap;
  const std::size_t allocated = report.used();
  const std::size_t held = heap.held + report.outside_heap;
  fields.set("allocator_allocated", allocated);
  fields.set("allocator_active", allocated + heap.scattered);
  fields.set("allocator_resident", held);
  compare("allocator_frag", allocated + heap.scattered, allocated);
  compare("allocator_rss", held, allocated + heap.scattered);
  compare("rss_overhead", report.resident, held);
  compare("mem_fragmentation", report.resident, allocated);
}

}  // namespace

ServerInfo::ServerInfo(Info& info, const Sources& sources)
    : from_(sources),
      settings_(sources.config.settings()),
      started_(sources.clock.steady()),
      run_id_(random_hex(id_length)),
      executable_(executable_path()),
      last_sample_(started_) {
  using enum InfoSection;
  const auto add = [&](InfoSection section, void (ServerInfo::*fill)(InfoFields&) const) {
    info.add(section, [this, fill](InfoFields& fields) { (this->*fill)(fields); });
  };
  add(server, &ServerInfo::server);
  add(clients, &ServerInfo::clients);
  add(memory, &ServerInfo::memory);
  add(threads, &ServerInfo::threads);
  add(stats, &ServerInfo::stats);
  info.add(cpu, aerie::cpu);
  add_absent_machinery(info);
  info.on_reset([this] { reset(); });
}

void ServerInfo::reset() {
  from_.counters = {};
  commands_ = input_ = output_ = {};
  over_limit_now_ = over_limit_ever_ = {};
}

void ServerInfo::sample() {
  from_.memory.note_peak();
  const Clock::Steady now = from_.clock.steady();
  // A little under a tenth of a second, so that no tick of the default `hz` is passed over.
  if (now - last_sample_ < 90ms) return;
  const bool is_over_limit = settings_.maxmemory > 0 && store::heap::used() > settings_.maxmemory;
  if (is_over_limit) over_limit_ever_ += now - last_sample_;
  over_limit_now_ = is_over_limit ? over_limit_now_ + (now - last_sample_) : 0ns;
  last_sample_ = now;
  commands_.sample(now, from_.counters.total_commands_processed);
  input_.sample(now, from_.counters.total_net_input_bytes);
  output_.sample(now, from_.counters.total_net_output_bytes);

  if (now - last_look_at_buffers_ < 1s) return;
  last_look_at_buffers_ = now;
  buffer_peaks_[next_buffer_peak_++ % buffer_peaks_.size()] = std::exchange(from_.counters.buffer_peak, {});
}

void ServerInfo::server(InfoFields& fields) const {
  const auto uptime = floor<seconds>(from_.clock.steady() - started_);
  fields.set("redis_version", redis_version);
  fields.set("aerie_version", AERIE_VERSION);
  fields.set("redis_git_sha1", "00000000");
  fields.set("redis_git_dirty", 0);
  fields.set("redis_build_id", fmt::format("{:x}", std::hash<std::string_view>()(AERIE_VERSION __VERSION__)));
  fields.set("redis_mode", settings_.cluster_enabled ? "cluster" : "standalone");
  fields.set("os", system_name());
  fields.set("arch_bits", 8 * sizeof(void*));
  fields.set("monotonic_clock", "POSIX clock_gettime");
  fields.set("multiplexing_api", from_.loop.backend_name());
  fields.set("gcc_version", fmt::format("{}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__));
  fields.set("process_id", getpid());
  fields.set("process_supervised", shown(from_.config, "supervised"));
  fields.set("run_id", run_id_);
  fields.set("tcp_port", settings_.port != 0 ? settings_.port : settings_.tls_port);
  fields.set("server_time_usec", from_.clock.wall().time_since_epoch() / 1us);
  fields.set("uptime_in_seconds", uptime.count());
  fields.set("uptime_in_days", floor<std::chrono::days>(uptime).count());
  fields.set("hz", settings_.hz);
  fields.set("configured_hz", settings_.hz);
  fields.set("lru_clock", unix_seconds(from_.clock.now()) % (1 << 24));
  fields.set("executable", executable_);
  fields.set("config_file", from_.config.file());
  fields.set("io_threads_active", 0);
  if (!settings_.availability_zone.empty()) fields.set("availability_zone", settings_.availability_zone);
  listeners(fields, settings_);
}

void ServerInfo::clients(InfoFields& fields) const {
  BufferPeak peak = from_.counters.buffer_peak;
  for (const auto& [input, output] : buffer_peaks_)
    peak = {std::max(peak.input, input), std::max(peak.output, output)};
  const Blocking::Figures blocked = from_.blocking.figures();
  fields.set("connected_clients", from_.sessions.by_id().size() - from_.sessions.replicas().size());
  fields.set("cluster_connections", from_.sessions.cluster_links);
  fields.set("maxclients", settings_.maxclients);
  fields.set("client_recent_max_input_buffer", peak.input);
  fields.set("client_recent_max_output_buffer", peak.output);
  fields.set("blocked_clients", blocked.sessions + from_.pause.held_count());
  fields.set("clients_in_timeout_table", blocked.with_timeout);
  fields.set("total_blocking_keys", blocked.keys);
  fields.set("total_blocking_keys_on_nokey", blocked.keys_watched_for_removal);
}

void ServerInfo::memory(InfoFields& fields) const {
  const MemoryReport report = from_.memory.report();
  fields.set_bytes("used_memory", report.used());
  fields.set_bytes("used_memory_rss", report.resident);
  fields.set_bytes("used_memory_peak", report.peak);
  fields.set("used_memory_peak_time", unix_seconds(report.peak_time));
  fields.set("used_memory_peak_perc", percent(report.used(), report.peak));
  fields.set("used_memory_overhead", report.overhead);
  fields.set("used_memory_startup", report.startup);
  fields.set("used_memory_dataset", report.dataset());
  fields.set("used_memory_dataset_perc", percent(report.dataset(), report.used()));
  fields.set_bytes("total_system_memory", system_memory_bytes());
  fields.set_bytes("maxmemory", settings_.maxmemory);
  fields.set("maxmemory_policy", shown(from_.config, "maxmemory-policy"));
  fragmentation(fields, report);
  fields.set("mem_not_counted_for_evict", report.outside_heap + report.on_its_way_out);
  fields.set("mem_clients_slaves", report.replicas);
  fields.set("mem_clients_normal", report.normal_clients);
  fields.set("mem_allocator", "aerie-slabs");
}

void ServerInfo::threads(InfoFields& fields) const {
  fields.set("io_thread_0",
             fmt::format("clients={},reads={},writes={}", from_.sessions.by_id().size(),
                         from_.counters.total_reads_processed, from_.counters.total_writes_processed));
}

void ServerInfo::stats(InfoFields& fields) const {
  const Counters& counters = from_.counters;
  fields.set("total_connections_received", counters.total_connections_received);
  fields.set("total_commands_processed", counters.total_commands_processed);
  fields.set("instantaneous_ops_per_sec", static_cast<std::uint64_t>(commands_.per_second()));
  fields.set("total_net_input_bytes", counters.total_net_input_bytes);
  fields.set("total_net_output_bytes", counters.total_net_output_bytes);
  fields.set("instantaneous_input_kbps", input_.per_second() / kibibyte);
  fields.set("instantaneous_output_kbps", output_.per_second() / kibibyte);
  fields.set("rejected_connections", counters.rejected_connections);
  fields.set("expired_subkeys", counters.expired_subkeys);
  fields.set("expired_subkeys_active", counters.expired_subkeys_active);
  fields.set("expired_keys", counters.expired_keys);
  fields.set("expired_keys_active", counters.expired_keys_active);
  fields.set("expire_cycle_cpu_milliseconds", counters.time_in_active_expiry / 1ms);
  fields.set("evicted_keys", counters.evicted_keys);
  fields.set("evicted_clients", counters.evicted_clients);
  fields.set("total_eviction_exceeded_time", over_limit_ever_ / 1ms);
  fields.set("current_eviction_exceeded_time", over_limit_now_ / 1ms);
  fields.set("keyspace_hits", counters.keyspace_hits);
  fields.set("keyspace_misses", counters.keyspace_misses);
  fields.set("total_error_replies", counters.total_error_replies);
  fields.set("total_reads_processed", counters.total_reads_processed);
  fields.set("total_writes_processed", counters.total_writes_processed);
  fields.set("client_query_buffer_limit_disconnections", counters.client_query_buffer_limit_disconnections);
  fields.set("client_output_buffer_limit_disconnections", counters.client_output_buffer_limit_disconnections);
}

}  // namespace aerie
