#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/observers.h"
#include "server/session/session.h"

namespace aerie {

class SessionObserver {
 public:
  // The session is new, or has been reset.
  virtual void on_start(Session& /*session*/) {}
  // The session is about to go or to be reset: forget it. Must not throw.
  virtual void on_finish(Session& /*session*/) {}

 protected:
  ~SessionObserver() = default;
};

// The clients' sessions. It does not own them.
class Sessions {
 public:
  explicit Sessions(const Clock& clock) : clock_(clock) {}

  void add(Session& session);
  // Never during a command, unless that is another session's busy script.
  void remove(Session& session) noexcept;
  // As RESET does.
  void reset(Session& session);

  Session* find(std::uint64_t id) const;
  // Those of them that are still there.
  void resume_all(std::span<const std::uint64_t> ids) const;
  const std::map<std::uint64_t, Session*>& by_id() const { return by_id_; }

  void make_replica(Session& session);
  std::span<Session* const> replicas() const { return replicas_; }
  // Links report what they and their sessions hold, so that INFO need not visit thousands of them.
  void note_memory(Session& session, std::size_t bytes) {
    memory_ += bytes - std::exchange(session.noted_memory.edit(), bytes);
    const std::size_t borrowed = std::min(bytes, session.output.borrowed());
    borrowed_memory_ += borrowed - std::exchange(session.noted_borrowed_memory.edit(), borrowed);
  }
  std::size_t memory() const { return memory_; }
  // The part of that which replies only refer to.
  std::size_t borrowed_memory() const { return borrowed_memory_; }

  Observers<SessionObserver> observers;
  // Those of the cluster bus have no session, but count towards `maxclients`.
  std::size_t cluster_links = 0;

 private:
  const Clock& clock_;
  std::map<std::uint64_t, Session*> by_id_;
  std::vector<Session*> replicas_;
  std::uint64_t last_id_ = 0;
  std::size_t memory_ = 0;
  std::size_t borrowed_memory_ = 0;
};

}  // namespace aerie
