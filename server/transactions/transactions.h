#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/session/sessions.h"
#include "server/transactions/watched_keys.h"

namespace aerie {

// The queues of sessions that are between MULTI and EXEC.
class Transactions final : private SessionObserver {
 public:
  Transactions(Engine& engine, Dataset& dataset, Sessions& sessions, Counters& counters,
               const Settings& settings, Info& info);
  Transactions(const Transactions&) = delete;
  Transactions& operator=(const Transactions&) = delete;
  ~Transactions();

  void begin(Session& session);
  // Runs the queue of a session that is in a transaction, or says why not. It replies, and then discards.
  void execute(Session& session);
  // Ends any transaction and any watching. Whoever feeds a session that is not in Sessions calls it at the
  // end.
  void discard(Session& session) noexcept;

  WatchedKeys watched_keys;

 private:
  struct Queue {
    std::vector<QueuedCommand> commands;
    // A command was refused, so EXEC will be.
    bool is_spoiled = false;
  };

  void on_finish(Session& session) override { discard(session); }
  Verdict take(const Request& request);
  void enqueue(const Request& request, Queue& queue);
  bool on_refusal(Session& session, const Command* command, std::string_view error);
  void run_queued(const Request& request);

  Engine& engine_;
  Sessions& sessions_;
  Counters& counters_;
  const Settings& settings_;
  std::unordered_map<const Session*, Queue> queues_;
};

}  // namespace aerie
