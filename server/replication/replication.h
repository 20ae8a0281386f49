#pragma once

#include "server/engine/gates.h"
#include "server/info/info.h"
#include "server/info/rate.h"
#include "server/replication/ack_waiters.h"
#include "server/replication/failover.h"
#include "server/replication/local_expiry.h"
#include "server/replication/parts.h"
#include "server/replication/replica_role.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"
#include "server/replication/shutdown_delay.h"

namespace aerie {

// Redis's replication protocol, in both roles: joins this folder's parts to the gates, the snapshots, INFO
// and shutting down.
//
// Sockets and commands only leave notes, and advance() acts on them, so nothing here runs inside a command.
class Replication {
 public:
  Replication(const ReplicationParts& parts, Info& info);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;

  // At the end of each turn, before replies leave.
  // The links are served by time: each gets as much as the clients' commands keep taking, which is `busy`.
  void advance(std::chrono::nanoseconds busy);
  // Whether the loop should turn again without sleeping.
  bool has_backlog() const { return follower.has_backlog() || local_expiry_.has_backlog(); }
  void cron();

 private:
  ReplicationParts parts_;
  ReplicationCounters counters_;
  LocalExpiry local_expiry_{parts_};

 public:
  History history;
  Replicas replicas;
  Follower follower;
  Acknowledgements acknowledgements;
  Failover failover;
  ShutdownDelay shutdown_delay;

 private:
  void install_gates();
  void update_gates();
  void resume_from(const LoadResult& loaded);
  void prepare_to_stop();
  void add_reports(Info& info);

  Clock::Steady last_second_;
  Rate input_;
  Rate output_;
};

}  // namespace aerie
