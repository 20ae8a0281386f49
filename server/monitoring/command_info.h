#pragma once

#include "server/command/command_table.h"
#include "server/config/settings.h"
#include "server/info/counters.h"
#include "server/info/info.h"

namespace aerie {

// Adds INFO's commandstats, errorstats and latencystats.
void add_command_statistics(Info& info, const CommandTable& table, const Counters& counters,
                            const Settings& settings);

}  // namespace aerie
