#include "server/cluster/trim.h"

#include "server/process/log.h"

namespace aerie::cluster {

std::vector<std::string> words_of(const SlotSet& slots) {
  std::vector<std::string> words;
  for (const auto [first, last] : slots.ranges())
    words.insert(words.end(), {std::to_string(first), std::to_string(last)});
  return words;
}

void trim(const SlotSet& slots, Dataset& dataset, Propagator& propagator, Engine& engine) {
  const std::size_t keys = dataset.database(0).slots().size_of(slots);
  if (keys == 0 || dataset.follows_primary) return;
  log::notice("Dropping the keys of slots that this node does not serve: {} in all", keys);
  dataset.drop_slots(slots);
  const std::vector<std::string> words = words_of(slots);
  propagator.add_for_all(0, {"TRIMSLOTS", "RANGES", std::ssize(words) / 2},
                         std::vector<std::string_view>(words.begin(), words.end()));
  if (!engine.is_running()) engine.settle();
}

}  // namespace aerie::cluster
