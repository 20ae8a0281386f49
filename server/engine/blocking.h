#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "eventloop/event_loop.h"
#include "server/command/command.h"
#include "server/data/dataset.h"
#include "server/data/db_key.h"
#include "server/engine/wait.h"
#include "server/session/sessions.h"

namespace aerie {

// The sessions whose command waits. When a key changes, its waiters' commands run again, in the order they
// came, once the command that changed it has ended.
class Blocking final : private ChangeObserver, private SessionObserver {
 public:
  // Runs a waiting command again.
  using Retry = std::function<void(Session&, const Command&, Arguments)>;
  // Has the ready keys served, at the present time, unless a command is running.
  using Settle = std::function<void()>;
  // Counts a call whose wait has ended without a retry.
  using Count = std::function<void(const Request&, std::chrono::nanoseconds)>;
  using Answer = std::function<void(ReplyWriter&)>;

  Blocking(eventloop::EventLoop& loop, Dataset& dataset, Sessions& sessions, Counters& counters, Retry retry,
           Settle settle, Count count);
  ~Blocking();

  void block(const Request& request, const Wait& wait);
  // Ends a wait with this reply, or as its timeout would. False if the session does not wait.
  bool release(Session& session, const Answer& answer = {});
  // The time for which a waiting command has run. It joins the statistics with the call, when the wait ends.
  void add_time(const Session& session, std::chrono::nanoseconds duration);
  std::chrono::nanoseconds time_spent(const Session& session) const {
    return waiters_.at(&session).time_spent;
  }
  // See EventTrait::minor.
  void note_minor_change(int db, std::string_view key);
  // For a session that has just blocked: its command runs again after `delay` even if nothing has changed.
  void retry_after(const Session& session, std::chrono::milliseconds delay);

  // Also while its command runs again.
  bool has_waiter(const Session& session) const { return waiters_.contains(&session); }

  // The requests that wait for keys. Each lasts until its wait ends.
  std::vector<Request> waiting_for_keys() const;

  bool has_ready_keys() const { return !ready_.empty(); }
  void serve_ready_keys();

  struct Figures {
    std::size_t sessions = 0;
    std::size_t with_timeout = 0;
    std::size_t keys = 0;
    std::size_t keys_watched_for_removal = 0;
  };
  Figures figures() const;

 private:
  struct Waiter;
  struct WaitQueue {
    std::list<Waiter*> waiters;
    std::size_t watching_removal = 0;
    std::size_t watching_minor_changes = 0;
    bool is_ready = false;
  };
  using WaitQueues = std::map<DbKey, WaitQueue, DbKeyOrder>;

  struct Waiter {
    Session* session = nullptr;
    const Command* command = nullptr;
    OwnedArguments arguments;
    std::optional<store::Type> type;
    bool wakes_on_removal = false;
    bool wakes_on_minor_changes = false;
    Answer on_timeout;
    std::chrono::nanoseconds time_spent{0};
    std::optional<eventloop::TimerId> timer;
    std::optional<eventloop::TimerId> retry_timer;
    std::vector<std::pair<WaitQueues::iterator, std::list<Waiter*>::iterator>> places;
  };

  void on_change(const Change& change) override;
  void before_flush(std::optional<int> db) override;
  void before_swap(int a, int b) override;
  void before_drop(const SlotSet& /*slots*/) override { before_flush(0); }
  void on_finish(Session& session) override;

  void join_queues(Waiter& waiter, Arguments keys);
  void mark_ready(WaitQueues::iterator queue);
  void serve(const DbKey& place);
  std::optional<store::Type> type_at(const DbKey& place) const;
  void forget(Session& session) noexcept;

  eventloop::EventLoop& loop_;
  Dataset& dataset_;
  Sessions& sessions_;
  Counters& counters_;
  Retry retry_;
  Settle settle_;
  Count count_;
  std::unordered_map<const Session*, Waiter> waiters_;
  WaitQueues queues_;
  std::deque<DbKey> ready_;
  std::size_t with_timeout_ = 0;
  std::size_t keys_watched_for_removal_ = 0;
};

}  // namespace aerie
