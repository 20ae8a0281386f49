#pragma once

#include "base/clock.h"
#include "eventloop/event_loop.h"
#include "server/config/config.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/blocking.h"
#include "server/engine/engine.h"
#include "server/engine/gates.h"
#include "server/engine/pause.h"
#include "server/engine/shutdown.h"
#include "server/info/counters.h"
#include "server/info/info.h"
#include "server/info/rate.h"
#include "server/net/tls_contexts.h"
#include "server/replication/ack_waiters.h"
#include "server/replication/counters.h"
#include "server/replication/failover.h"
#include "server/replication/local_expiry.h"
#include "server/replication/replica_role.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"
#include "server/replication/shutdown_delay.h"
#include "server/session/sessions.h"

namespace aerie {

class Scripting;
class Persistence;

// Redis's replication protocol, in both roles. This class joins the folder's parts to the gates, the
// snapshots, INFO and shutting down.
//
//   both roles    ReplicationStream has the replication ID, the offset and the Backlog.
//   as a primary  Replicas has a Replica for each, which is sent an OutgoingRdb if it needs a full sync,
//                 and then the backlog. AckWaiters, Failover and ShutdownDelay wait for acknowledgements.
//   as a replica  ReplicaRole makes attempts. Each has a PrimaryLink, a Handshake, perhaps an IncomingRdb,
//                 and then a PrimaryStream, which applies the commands.
//
// Sockets and commands only leave notes, and advance() acts on them, so nothing here runs inside a command.
class Replication {
 public:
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
    Scripting& scripting;
    Persistence& persistence;
  };

  Replication(const Parts& parts, Info& info);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;

  // At the start. A snapshot knows its place in the stream, so a restart need not cost a full sync.
  void resume_from(const LoadResult& loaded);
  // At the end of each turn, before replies leave.
  // The links are served by time: each gets as much as the clients' commands keep taking, which is `busy`.
  void advance(std::chrono::nanoseconds busy);
  // Whether the loop should turn again without sleeping.
  bool has_backlog() const { return role.has_backlog() || local_expiry_.has_backlog(); }
  void cron();

 private:
  Parts parts_;
  ReplicationCounters counters_;
  LocalExpiry local_expiry_;

 public:
  ReplicationStream stream;
  Replicas replicas;
  ReplicaRole role;
  AckWaiters acknowledgements;
  Failover failover;
  ShutdownDelay shutdown_delay;

 private:
  void install_gates();
  void update_gates();
  void prepare_to_stop();
  void add_reports(Info& info);

  Clock::Steady last_second_;
  Rate input_;
  Rate output_;
};

}  // namespace aerie
