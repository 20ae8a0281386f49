#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "eventloop/event_loop.h"
#include "server/engine/engine.h"
#include "server/engine/shutdown.h"
#include "server/scripting/callable.h"
#include "server/scripting/redis_api.h"
#include "server/session/sessions.h"

namespace aerie {

enum class ScriptKind : bool { eval, function };

// One call of a script or a function.
struct Invocation {
  const Callable& script;
  ScriptKind kind;
  Arguments keys;
  Arguments arguments;
};

// Runs one script at a time, and its commands on a session of its own. While a script is slow, it turns the
// loop so that other clients hear BUSY and can kill it.
class ScriptRunner final : public ScriptHost {
 public:
  struct Parts {
    Engine& engine;
    Propagator& propagator;
    Sessions& sessions;
    eventloop::EventLoop& loop;
    Clock& clock;
    const Settings& settings;
    const Shutdown& shutdown;
  };

  struct Run {
    Call& call;
    const Invocation& invocation;
    Clock::Steady start;
    bool is_read_only = false;
    bool has_written = false;
    bool is_busy = false;
    bool is_killed = false;
    // In a cluster: that of the first key that it was given or has used.
    mutable std::optional<Slot> slot;
  };

  explicit ScriptRunner(const Parts& parts);
  ScriptRunner(const ScriptRunner&) = delete;
  ScriptRunner& operator=(const ScriptRunner&) = delete;
  ~ScriptRunner() = default;

  // Replies to `call` with the script's result or error.
  void run(Call& call, const Invocation& invocation);
  // Has the running script end soon, or fails with the reason why it cannot.
  void kill(ScriptKind kind);

  // Null unless a script is running.
  const Run* running() const { return run_; }
  std::chrono::milliseconds elapsed() const;
  std::string_view busy_error() const;

 private:
  std::string_view execute(Words words) override;
  Permission permission(Words words) override;
  void set_resp3(bool resp3) override { session_.reply.set_resp3(resp3); }
  void set_propagation(bool to_aof, bool to_replicas) override;
  std::string_view watch() override;

  void begin(Run& run);
  void finish() noexcept;
  void report_failure(const Run& run);
  Path path_of(const Command& command) const;
  Verdict keep_out_while_busy(const Request& request);
  void serve_others();

  Parts parts_;
  Session session_{Session::Origin::script};
  // A reply that does not lie in one piece in the session's output.
  std::string long_reply_;
  Run* run_ = nullptr;
  // Primaries, whose commands wait for the script instead of being refused.
  std::vector<std::uint64_t> held_back_;
};

}  // namespace aerie
