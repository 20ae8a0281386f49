#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/observers.h"
#include "protocol/reply_writer.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/call.h"
#include "server/engine/gates.h"
#include "server/info/counters.h"

// How a request is run. Batch parses a pipeline, and Prefetcher asks for its memory. Engine takes each
// request through the Gates, and calls its handler with a Call. A command that must wait goes to Blocking,
// and one that must not run yet to Pause. Work that is too long for a command is left to Jobs.
namespace aerie {

class CommandTable;

// Told of commands, those inside transactions and scripts too.
class CommandObserver {
 public:
  virtual void before_command(const Request& /*request*/) {}
  // Also for one that has blocked, and again when that runs again.
  virtual void after_command(const Request& /*request*/) {}
  // A client's whole request has ended, or a job's step has.
  virtual void after_unit() {}

 protected:
  ~CommandObserver() = default;
};

class CostlyCommandObserver {
 public:
  virtual void on_slow_command(const Request& request, std::chrono::nanoseconds duration) = 0;
  // Both are of a client's whole request, and count the bytes on the wire.
  virtual void on_large_request(const Request& request, std::size_t bytes) = 0;
  virtual void on_large_reply(const Request& request, std::size_t bytes) = 0;

 protected:
  ~CostlyCommandObserver() = default;
};

// Runs commands, with no socket: for clients, transactions, scripts, replay and tests alike.
class Engine final : private protocol::ErrorListener {
 public:
  enum class Outcome : bool {
    done,     // It has run, blocked, been queued or been refused.
    waiting,  // A gate holds it back: submit it again when the session is resumed.
  };

  Engine(const Call::Context& context, const CommandTable& table, Clock& clock, Counters& counters)
      : context_(context), table_(table), clock_(clock), counters_(counters) {}

  const CommandTable& table() const { return table_; }
  // Has the session's error replies counted.
  void attach(Session& session) { session.reply.set_error_listener(this); }

  // A whole request: the checks, the gates, the command and what follows from it. `command` is what the table
  // finds for `arguments`. The clock must be fresh, since the command is timed from its last reading.
  Outcome submit(Session& session, const Command* command, Arguments arguments, Gate passed = Gate::none);
  Outcome submit(Session& session, Arguments arguments);

  // One command as a part of something bigger: a transaction, a script or a replay. False if a gate has
  // refused it.
  bool run_inner(const Request& request, Path path);
  // Runs a blocked command again.
  void retry(Session& session, const Command& command, Arguments arguments);
  // Counts a blocked command that ends without running again.
  void count_wait(const Request& request, std::chrono::nanoseconds duration);
  // For a request that has been submitted, and had more than `large_request_threshold` bytes.
  void note_large_request(const Request& request, std::size_t bytes);
  // Counts a refusal and replies with it.
  void refuse(Session& session, const Command* command, std::string_view error);

  // Ends a unit of changes: propagates it, and serves the clients that it has unblocked. For jobs that change
  // keys.
  void settle() {
    if (context_.propagator.has_pending() || !observers.empty() || !context_.dataset.observers.empty())
      finish_unit();
  }
  // Whether a command is running, which while a script is busy is so even as the loop turns.
  bool is_running() const { return depth_ > 0; }

  Gates gates;
  Observers<CommandObserver> observers;
  // Told of commands that take at least `slow_threshold`, or pass one of the other two.
  Observers<CostlyCommandObserver> costly_command_observers;
  std::chrono::nanoseconds slow_threshold = std::chrono::nanoseconds::max();
  std::size_t large_request_threshold = INT64_MAX;
  std::size_t large_reply_threshold = INT64_MAX;

 private:
  void on_error_reply(std::string_view text) override;
  Outcome submit_with_checks(Session& session, const Command* command, Arguments arguments, Gate passed);
  std::string explain_unknown(Arguments arguments) const;
  void run(const Request& request);
  void leave(Session& session);
  std::chrono::nanoseconds execute(const Request& request);
  void invoke(Call& call);
  std::string survive_fault(Call& call, std::string_view cause);
  void count(const Request& request, std::chrono::nanoseconds duration);
  void note_slow_command(const Request& request, std::chrono::nanoseconds duration);
  void note_large_reply(const Request& request, std::size_t bytes);
  void finish_unit();

  Call::Context context_;
  const CommandTable& table_;
  Clock& clock_;
  Counters& counters_;
  int depth_ = 0;
  bool is_serving_waiters_ = false;
  // All error replies, and those that have been put down to a command: EXEC does not fail with one inside it.
  std::uint64_t errors_ = 0;
  std::uint64_t errors_accounted_for_ = 0;
};

}  // namespace aerie
