#pragma once

#include <chrono>
#include <cstdint>
#include <map>

#include "server/command/command_table.h"
#include "server/config/settings.h"
#include "server/info/counters.h"
#include "server/info/info.h"

namespace aerie {

using Microseconds = std::chrono::duration<double, std::micro>;

// An upper bound on the time that this percentage of the calls took.
Microseconds percentile(const LatencyHistogram& histogram, double percent);
// How many calls took at most about 1, 2, 4... microseconds, leaving out the steps that add none.
std::map<std::int64_t, std::uint64_t> calls_within_microseconds(const LatencyHistogram& histogram);

// Adds INFO's commandstats, errorstats and latencystats.
void add_command_statistics(Info& info, const CommandTable& table, const Counters& counters,
                            const Settings& settings);

}  // namespace aerie
