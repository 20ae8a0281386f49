#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/blocking.h"
#include "server/engine/call.h"
#include "server/persistence/aof_writer.h"
#include "server/replication/replicas.h"
#include "server/replication/replication_stream.h"
#include "server/session/sessions.h"

namespace aerie {

class Persistence;

// The clients in WAIT and WAITAOF. Each waits for all writes that came before its command, whoever made them.
class AckWaiters {
 public:
  struct Parts {
    const Settings& settings;
    Sessions& sessions;
    Dataset& dataset;
    Blocking& blocking;
    Persistence& persistence;
  };

  static constexpr std::string_view no_local_aof =
      "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.";

  struct Required {
    std::int64_t replicas = 0;
    // For WAITAOF, where a write counts once it is on the disk: whether this server's disk must have it too.
    std::optional<bool> local;
  };

  AckWaiters(const Parts& parts, const ReplicationStream& stream, Replicas& replicas)
      : parts_(parts), stream_(stream), replicas_(replicas) {}

  // Replies, or blocks the call until it can.
  void await(Call& call, Required required, std::chrono::milliseconds timeout);
  // At the end of each turn.
  void advance() {
    if (!waiters_.empty()) serve();
  }
  // For changes that neither an acknowledgement nor a sync tells of.
  void look_again() { is_due_ = true; }

 private:
  struct Waiter {
    Required required;
    Offset offset;
    AofWriter::Position aof_position;
    // The session's count of commands, which goes up when its wait ends in whatever way.
    std::uint64_t commands;
  };

  void serve();
  bool settle(Session& session, const Waiter& waiter);
  std::int64_t count_replicas(const Waiter& waiter) const;
  bool is_on_disk(const Waiter& waiter) const;
  bool is_met(const Waiter& waiter) const;
  void answer(ReplyWriter& reply, const Waiter& waiter) const;

  Parts parts_;
  const ReplicationStream& stream_;
  Replicas& replicas_;
  std::map<std::uint64_t, Waiter> waiters_;
  bool is_due_ = false;
  bool wants_sync_ = false;
  // As they were when the waiters were last looked at.
  std::uint64_t seen_acknowledgements_ = 0;
  AofWriter::Position seen_synced_ = 0;
};

}  // namespace aerie
