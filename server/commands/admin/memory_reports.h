#pragma once

#include <cstddef>

#include "server/engine/call.h"
#include "server/monitoring/memory_meter.h"
#include "server/monitoring/sliced_reports.h"
#include "server/session/sessions.h"

// The subcommands of MEMORY that say where it has gone.
namespace aerie::memory_reports {

void top_keys(Call& call, SlicedReports& reports);
void prefixes(Call& call, SlicedReports& reports);
void doctor(Call& call, SlicedReports& reports, MemoryMeter& meter, const Sessions& sessions,
            const CommandTable& table);

}  // namespace aerie::memory_reports
