#pragma once

#include <string_view>
#include <vector>

#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/session/sessions.h"
#include "server/transactions/watched_keys.h"

namespace aerie {

// MULTI and EXEC. A gate takes the commands between them into the session's queue, and WatchedKeys says
// whether EXEC may run it.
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
  // For an EXEC that has been refused: replies with the cause, and discards.
  void abort(Session& session, std::string_view error);
  // EXEC has `write`, `denyoom`, `may_replicate` and `no_async_loading` if any queued command has, and
  // `loading` and `stale` only if all have.
  static CommandFlag flags_of_exec(const Request& exec);
  // Ends any transaction and any watching. Whoever feeds a session that is not in Sessions calls it at the
  // end.
  void discard(Session& session) noexcept;

  WatchedKeys watched_keys;

 private:
  void on_finish(Session& session) override { discard(session); }
  Verdict take(const Request& request);
  void enqueue(const Request& request);

  Engine& engine_;
  Sessions& sessions_;
  Counters& counters_;
  const Settings& settings_;
};

}  // namespace aerie
