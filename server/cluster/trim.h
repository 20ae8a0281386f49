#pragma once

#include <string>
#include <vector>

#include "base/slots.h"
#include "server/data/dataset.h"
#include "server/engine/engine.h"

namespace aerie::cluster {

// Each range's first and last slot, as commands take them.
std::vector<std::string> words_of(const SlotSet& slots);

// Drops the keys of these slots, here, on the replicas and in the AOF. A replica leaves that to its primary.
void trim(const SlotSet& slots, Dataset& dataset, Propagator& propagator, Engine& engine);

}  // namespace aerie::cluster
