#pragma once

#include "base/slots.h"
#include "server/engine/blocking.h"
#include "server/engine/engine.h"
#include "server/engine/pause.h"
#include "server/persistence/disk.h"

namespace aerie {
class Config;
class Persistence;
class PubSub;
class Replication;
class Scripting;
class Shutdown;
class TlsContexts;
}  // namespace aerie

namespace aerie::cluster {

// The rest of the server, as cluster mode needs it.
struct Parts {
  Config& config;
  const Settings& settings;
  eventloop::EventLoop& loop;
  Clock& clock;
  Counters& counters;
  Sessions& sessions;
  Propagator& propagator;
  Dataset& dataset;
  Blocking& blocking;
  Engine& engine;
  Pause& pause;
  Shutdown& shutdown;
  const TlsContexts& tls;
  PubSub& pubsub;
  Scripting& scripting;
  Persistence& persistence;
  Replication& replication;
};

}  // namespace aerie::cluster
