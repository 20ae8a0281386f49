#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "server/data/dataset.h"
#include "server/session/sessions.h"
#include "store/memory/upkeep.h"

namespace aerie {

struct MemoryReport {
  store::heap::Usage heap;
  // In use outside the heap: clients' buffers, and what add_source() tells of. `maxmemory` leaves it out.
  std::size_t outside_heap = 0;
  // In the heap, and left out too: see Dataset::memory().
  std::size_t on_its_way_out = 0;
  std::size_t startup = 0;
  std::size_t peak = 0;
  Time peak_time;
  std::size_t resident = 0;
  // As their limits count it: bytes that several share count for each.
  std::size_t normal_clients = 0;
  std::size_t replicas = 0;
  // The part of used() that is neither keys nor values.
  std::size_t overhead = 0;
  std::size_t keys = 0;

  std::size_t used() const { return heap.used + outside_heap; }
  std::size_t dataset() const { return used() - overhead; }
};

// Where the memory is, for INFO and MEMORY.
class MemoryMeter {
 public:
  // Gives a number of bytes. It is asked at every serverCron.
  using Source = std::function<std::size_t()>;

  MemoryMeter(const Dataset& dataset, const Sessions& sessions, const Clock& clock);

  // For memory that is neither in the heap nor a session's.
  void add_source(Source source) { sources_.push_back(std::move(source)); }
  // The same, for what is kept only because replicas have yet to read it.
  void add_source_for_replicas(const Source& source) {
    sources_.push_back(source);
    sources_for_replicas_.push_back(source);
  }

  void note_peak();
  MemoryReport report();

 private:
  std::size_t used_outside_heap() const;

  const Dataset& dataset_;
  const Sessions& sessions_;
  const Clock& clock_;
  std::vector<Source> sources_;
  std::vector<Source> sources_for_replicas_;
  std::size_t startup_;
  std::size_t peak_;
  Time peak_time_;
  // As of the last note_peak().
  std::size_t outside_heap_ = 0;
};

// 0 if `whole` is.
inline double ratio(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

inline std::ptrdiff_t excess(std::size_t a, std::size_t b) { return static_cast<std::ptrdiff_t>(a - b); }

// As MEMORY USAGE answers.
inline std::size_t memory_usage_of(const store::Entry& entry) {
  // A key's tag and pointer in the table.
  constexpr std::size_t slot_size = 7;
  return entry.memory() + slot_size;
}

}  // namespace aerie
