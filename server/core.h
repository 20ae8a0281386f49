#pragma once

#include <functional>
#include <memory>

#include "base/clock.h"
#include "eventloop/event_loop.h"
#include "server/command/command_table.h"
#include "server/config/config.h"
#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/blocking.h"
#include "server/engine/engine.h"
#include "server/engine/jobs.h"
#include "server/info/counters.h"
#include "server/persistence/disk.h"
#include "server/session/sessions.h"

namespace aerie {

// The half of the composition root that needs no socket, so that tests can run it whole. Only Server and
// tests see it: each subsystem is handed the parts that it needs.
class Core {
 public:
  // `config` has been loaded.
  Core(Config& config, eventloop::EventLoop& loop, Clock& clock, Disk disk);
  ~Core();

  // Loads the data: see Persistence::start().
  void start(std::function<void()> on_ready);
  // This half's share of serverCron.
  void cron();

  Counters counters;
  Sessions sessions;
  Propagator propagator;
  Dataset dataset;
  CommandTable commands;
  Blocking blocking;
  Engine engine;
  Jobs jobs;

  // Everything that is built on the above: see subsystems.h.
  struct Subsystems;
  const std::unique_ptr<Subsystems> subsystems;
};

}  // namespace aerie
