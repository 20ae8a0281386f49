#include "server/monitoring/memory_meter.h"

#include <algorithm>

#include "server/process/resources.h"
#include "store/memory/heap.h"

namespace aerie {

MemoryMeter::MemoryMeter(const Dataset& dataset, const Sessions& sessions, const Clock& clock)
    : dataset_(dataset),
      sessions_(sessions),
      clock_(clock),
      startup_(store::heap::used()),
      peak_(startup_),
      peak_time_(clock.now()) {
  store::heap::take_peak();
}

std::size_t MemoryMeter::used_outside_heap() const {
  // Bytes that replies only refer to are counted once, where they are.
  std::size_t bytes = sessions_.memory() - sessions_.borrowed_memory() + store::heap::usage().only_pinned;
  for (const Source& source : sources_) bytes += source();
  return bytes;
}

void MemoryMeter::note_peak() {
  // Only the heap knows its exact peak. Of the rest, what was there both before and after is added to that.
  const std::size_t before = std::exchange(outside_heap_, used_outside_heap());
  const std::size_t peak = std::max(store::heap::take_peak() + std::min(before, outside_heap_),
                                    store::heap::used() + outside_heap_);
  if (peak <= peak_) return;
  peak_ = peak;
  peak_time_ = clock_.now();
}

MemoryReport MemoryMeter::report() {
  note_peak();
  MemoryReport report{.heap = store::heap::usage(),
                      .outside_heap = outside_heap_,
                      .on_its_way_out = store::heap::used() - dataset_.memory(),
                      .startup = startup_,
                      .peak = peak_,
                      .peak_time = peak_time_,
                      .resident = resident_bytes()};
  for (const Session* replica : sessions_.replicas()) report.replicas += replica->noted_memory;
  report.normal_clients = sessions_.memory() - report.replicas;
  for (const Source& source : sources_for_replicas_) report.replicas += source();
  std::size_t tables = 0;
  for (int db = 0; db < dataset_.database_count(); ++db) {
    report.keys += dataset_.database(db).size();
    tables += dataset_.database(db).table_memory();
  }
  report.overhead =
      std::min(report.heap.used, std::max(startup_, tables + report.heap.foreign)) + outside_heap_;
  return report;
}

}  // namespace aerie
