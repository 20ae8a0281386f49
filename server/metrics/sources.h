#pragma once

#include "base/clock.h"
#include "server/command/command_table.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/gates.h"
#include "server/info/counters.h"
#include "server/info/info.h"

namespace aerie {
class CommandLog;
class Config;
class LatencyMonitor;
class LoopMeter;
class Persistence;
class Replication;
namespace cluster {
class Cluster;
}
}  // namespace aerie

namespace aerie::metrics {

// The rest of the server, which can only be read from here.
struct Sources {
  const Config& config;
  const Settings& settings;
  const Clock& clock;
  const Counters& counters;
  const Dataset& dataset;
  const CommandTable& commands;
  const Gates& gates;
  const Info& info;
  const LoopMeter& loop_meter;
  const LatencyMonitor& latency_monitor;
  const CommandLog& command_log;
  const Persistence& persistence;
  const Replication& replication;
  // Null outside cluster mode.
  const cluster::Cluster* cluster;
};

}  // namespace aerie::metrics
