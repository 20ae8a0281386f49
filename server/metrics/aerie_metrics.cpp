// What only Aerie has: its debts, which are work that it has put off, and the length of its turns.
#include <chrono>
#include <string_view>

#include "base/numbers.h"
#include "server/metrics/readiness.h"
#include "server/metrics/scrape.h"
#include "server/monitoring/loop_meter.h"
#include "server/persistence/persistence.h"
#include "server/replication/replication.h"
#include "store/memory/reclaimer.h"

namespace aerie::metrics {
namespace {

using enum Metric::Type;

double number(const InfoFields& fields, std::string_view name) {
  return parse_double(fields.get(name)).value_or(0);
}

void write_state(Exposition& text, const Sources& from) {
  text.add({"aerie_build_info", gauge, "Aerie's version."}, 1, {{"version", AERIE_VERSION}});
  text.add({"aerie_ready", gauge, "Whether /readyz passes."}, !why_not_ready(from));
  InfoFields load;
  from.persistence.loader.report(load);
  text.add({"aerie_loading_progress_ratio", gauge, "The part of the file that is loaded, or 1 with no load."},
           from.persistence.loader.is_loading() ? number(load, "loading_loaded_perc") / 100 : 1);
}

void write_turns(Exposition& text, const Sources& from) {
  const InfoFields debug = from.info.fields(InfoSection::debug);
  text.add(
      {"aerie_longest_turn_seconds", gauge, "The event loop's longest turn in the last one to two minutes."},
      std::chrono::duration<double>(from.loop_meter.longest_recent_turn()).count());
  text.add({"aerie_longest_turn_since_reset_seconds", gauge,
            "The event loop's longest turn since the start or CONFIG RESETSTAT."},
           number(debug, "eventloop_duration_max") / 1e6);
  text.add({"aerie_stalls_total", counter, "Turns that were long enough for LATENCY DOCTOR to explain."},
           number(debug, "eventloop_stalls"));
}

void write_memory_debts(Exposition& text, const Sources& from) {
  const std::size_t limit = from.settings.maxmemory;
  const std::size_t used = from.dataset.memory();
  text.add({"aerie_unfreed_bytes", gauge, "Memory of deleted values that has yet to be freed."},
           store::reclaim_counts().pending_bytes);
  text.add({"aerie_over_maxmemory_bytes", gauge, "How far the data is above maxmemory."},
           limit > 0 && used > limit ? used - limit : 0);
}

void write_snapshot_debts(Exposition& text, const Sources& from) {
  InfoFields fields;
  from.persistence.snapshots.report(fields);
  text.add({"aerie_snapshot_held_bytes", gauge, "Old versions of data that the snapshot has yet to write."},
           number(fields, "current_cow_size"));
  text.add({"aerie_snapshot_held_limit_bytes", gauge, "The bound on those, or 0 with no snapshot."},
           number(fields, "current_cow_limit"));
  text.add({"aerie_snapshot_deleted_bytes", gauge, "Deleted values that are kept for the snapshot."},
           number(fields, "current_save_deleted_size"));
  text.add({"aerie_snapshot_unsaved_keys", gauge, "Keys that the snapshot has yet to write."},
           number(fields, "current_save_keys_total") - number(fields, "current_save_keys_processed"));
  text.add({"aerie_snapshot_slows_writes", gauge, "Whether writes are slowed to keep within the bound."},
           number(fields, "current_save_slows_writes"));
}

void write_aof_debts(Exposition& text, const Sources& from) {
  const AofWriter& writer = from.persistence.aof.writer;
  const bool is_on = from.persistence.aof.is_on();
  text.add({"aerie_aof_unwritten_bytes", gauge, "Commands that the AOF lacks, which a crash would lose."},
           is_on ? writer.appended() - writer.written() : 0);
  text.add({"aerie_aof_unsynced_bytes", gauge, "Commands that are not synced, which a power cut could lose."},
           is_on ? writer.appended() - writer.synced() : 0);
}

void write_replica_debts(Exposition& text, const Sources& from) {
  InfoFields fields;
  from.replication.role.report(fields);
  text.add({"aerie_replica_unapplied_bytes", gauge, "What a replica has received and has yet to apply."},
           number(fields, "slave_read_repl_offset") - number(fields, "slave_repl_offset"));
  text.add(
      {"aerie_replica_apply_errors", gauge, "The primary's commands that failed since the last full sync."},
      number(fields, "replica_apply_errors"));
}

}  // namespace

void add_aerie_collectors(Collectors& collectors, const Sources& from) {
  collectors.push_back(all_of({write_state, write_turns, write_memory_debts, write_snapshot_debts,
                               write_aof_debts, write_replica_debts},
                              from));
}

}  // namespace aerie::metrics
