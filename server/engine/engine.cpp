#include "server/engine/engine.h"

#include <algorithm>
#include <new>
#include <stdexcept>

#include "base/scope_guard.h"
#include "server/command/command_table.h"
#include "server/command/missing_commands.h"
#include "server/command/renaming.h"
#include "server/config/log_privacy.h"
#include "server/engine/blocking.h"
#include "server/process/log.h"
#include "store/memory/upkeep.h"

namespace aerie {
namespace {

// The most of a user's words that an error repeats.
constexpr std::size_t longest_excerpt = 128;

// Whether the system has room for all that the request might store, so that it cannot stop halfway.
[[gnu::always_inline]] inline bool has_memory_for(Arguments arguments) {
  constexpr std::size_t overhead_per_word = 64;
  std::size_t size = 0;
  for (const std::string_view word : arguments) size += word.size() + overhead_per_word;
  return store::heap::has_headroom(size);
}

// Carries out CLIENT REPLY for one request.
class ReplySuppressor {
 public:
  explicit ReplySuppressor(Session& session) : session_(session) {
    keep_output_so_far();
    if (session.replies == Session::Replies::skip_next) session.replies = Session::Replies::skipping;
  }
  ReplySuppressor(const ReplySuppressor&) = delete;
  ~ReplySuppressor() {
    if (session_.replies != Session::Replies::on && !had_overflowed_) session_.output.discard(start_);
    if (session_.replies == Session::Replies::skipping && !session_.is_blocked)
      session_.replies = Session::Replies::on;
  }
  void keep_output_so_far() {
    start_ = session_.output.mark();
    had_overflowed_ = session_.output.overflowed();
  }

 private:
  Session& session_;
  protocol::OutputBuffer::Mark start_;
  bool had_overflowed_ = false;
};

}  // namespace

Engine::Outcome Engine::submit(Session& session, Arguments arguments) {
  return submit(session, table_.find(arguments), arguments);
}

Engine::Outcome Engine::submit(Session& session, const Command* command, Arguments arguments, Gate passed) {
  if (depth_ == 0) context_.dataset.set_time(clock_.wall());
  session.last_command = command;
  session.is_running = true;
  Outcome outcome = Outcome::done;
  if (command && command->accepts(arguments.size()) &&
      !gates.must_ask({session, *command, arguments}, passed) && session.replies == Session::Replies::on)
      [[likely]] {
    session.time_in_commands.edit() += execute({session, *command, arguments});
  } else {
    outcome = submit_with_checks(session, command, arguments, passed);
  }
  leave(session);
  return outcome;
}

[[gnu::noinline]] Engine::Outcome Engine::submit_with_checks(Session& session, const Command* command,
                                                             Arguments arguments, Gate passed) {
  Verdict verdict;
  if (!command && session.is_from_primary_or_aof()) command = find_despite_renaming(table_, arguments);
  if (!command) {
    verdict = Verdict::refuse(explain_unknown(arguments));
  } else if (!command->accepts(arguments.size())) {
    verdict = Verdict::refuse(errors::wrong_arity(command->full_name));
  }
  const Session::Replies replies = session.replies;
  ReplySuppressor suppressor(session);
  // A gate may evict, and the client should hear of that before it reads its reply.
  session.is_running = replies != Session::Replies::on;
  if (verdict.passes()) verdict = gates.admit({session, *command, arguments}, Path::request, passed);
  if (!session.is_running) suppressor.keep_output_so_far();
  session.is_running = true;
  switch (verdict.kind) {
    case Verdict::Kind::pass: run({session, *command, arguments}); break;
    case Verdict::Kind::refuse: refuse(session, command, verdict.error); break;
    case Verdict::Kind::taken: break;
    case Verdict::Kind::wait: session.replies = replies; return Outcome::waiting;
  }
  return Outcome::done;
}

void Engine::retry(Session& session, const Command& command, Arguments arguments) {
  const Request request{session, command, arguments};
  session.is_running = true;
  {
    const ReplySuppressor suppressor(session);
    const Verdict verdict = gates.admit(request, Path::retry);
    if (verdict.kind == Verdict::Kind::refuse) {
      refuse(session, &command, verdict.error);
    } else {
      run(request);
      if (!session.is_blocked) command.stats.time += context_.blocking.time_spent(session);
    }
  }
  leave(session);
}

[[gnu::always_inline]] inline void Engine::leave(Session& session) {
  if (depth_ == 0) settle();
  session.is_running = false;
  if (session.held_pushes_) [[unlikely]] {
    session.output.splice(*session.held_pushes_);
    session.held_pushes_.reset();
  }
}

void Engine::finish_unit() {
  if (context_.propagator.has_pending()) context_.propagator.flush();
  observers.tell([](CommandObserver& observer) { observer.after_unit(); });
  // Or the next command would be blamed for this time.
  clock_.tick();
  if (!context_.blocking.has_ready_keys() || std::exchange(is_serving_waiters_, true)) return;
  const ScopeGuard at_the_end([this] { is_serving_waiters_ = false; });
  context_.blocking.serve_ready_keys();
}

bool Engine::run_inner(const Request& request, Path path) {
  if (gates.must_ask(request)) {
    if (const Verdict verdict = gates.admit(request, path); !verdict.passes()) {
      refuse(request.session, &request.command, verdict.error);
      return false;
    }
  }
  run(request);
  return true;
}

[[gnu::noinline]] void Engine::run(const Request& request) {
  const std::chrono::nanoseconds duration = execute(request);
  if (depth_ == 0) {
    request.session.time_in_commands.edit() += duration;
    return;
  }
  counters_.time_in_inner_commands += duration;
  if (!observers.empty()) clock_.tick();
}

[[gnu::always_inline]] inline std::chrono::nanoseconds Engine::execute(const Request& request) {
  const Command& command = request.command;
  if (command.is(CommandFlag::denyoom) && !has_memory_for(request.arguments)) [[unlikely]] {
    ++command.stats.rejected_calls;
    request.session.reply.error(errors::out_of_memory);
    return {};
  }
  if (!observers.empty())
    observers.tell([&](CommandObserver& observer) { observer.before_command(request); });

  const Clock::Steady start = clock_.steady();
  const std::uint64_t unaccounted_errors = errors_ - errors_accounted_for_;
  Call call(context_, request.session, command, request.arguments);
  const std::size_t output_before = request.session.output.size();
  ++depth_;
  invoke(call);
  --depth_;
  if (request.session.output.size() > output_before + large_reply_threshold) [[unlikely]]
    note_large_reply(request, request.session.output.size() - output_before);
  if (call.scope_.has_changed && !call.is_propagated_)
    context_.propagator.add(request.session.db, {}, request.arguments);

  if (errors_ - errors_accounted_for_ != unaccounted_errors) [[unlikely]] {
    errors_accounted_for_ = errors_ - unaccounted_errors;
    ++command.stats.failed_calls;
  }
  const std::chrono::nanoseconds duration = clock_.tick() - start;
  if (request.session.is_blocked) [[unlikely]] {
    context_.blocking.add_time(request.session, duration);
  } else {
    count(request, duration);
  }
  if (!observers.empty()) observers.tell([&](CommandObserver& observer) { observer.after_command(request); });
  return duration;
}

[[gnu::always_inline]] inline void Engine::invoke(Call& call) {
  const protocol::OutputBuffer::Mark start = call.reply.buffer().mark();
  const auto answer = [&](std::string_view error) {
    call.reply.buffer().rewind(start);
    call.reply.error(call.has_failed() ? call.scope_.error.text() : error);
  };
  try {
    call.command.run(call);
    if (call.has_failed()) [[unlikely]]
      answer({});
  } catch (const CommandError& error) {
    answer(error.text());
  } catch (const std::bad_alloc&) {
    answer(errors::out_of_memory);
  } catch (const std::length_error& error) {
    answer(std::string("ERR ") + error.what());
  } catch (const std::exception& error) {
    answer(survive_fault(call, error.what()));
  } catch (...) {
    answer(survive_fault(call, "an unknown exception"));
  }
}

// A fault of the server's own, in one command, must not cost the data. Gives the error to reply with.
[[gnu::cold]] std::string Engine::survive_fault(Call& call, std::string_view cause) {
  log::warning("== CRITICAL == '{}' has failed unexpectedly, which is a bug: {}", call.command.full_name,
               error_for_log(cause, context_.settings));
  // There is no telling how much it has changed, so it cannot be repeated elsewhere.
  if (call.scope_.has_changed || call.command.is(CommandFlag::write)) context_.propagator.note_gap();
  call.is_propagated_ = true;
  return "ERR internal error in '" + call.command.full_name + "': see the server's log";
}

[[gnu::always_inline]] inline void Engine::count(const Request& request, std::chrono::nanoseconds duration) {
  CommandStats& stats = request.command.stats;
  ++stats.calls;
  stats.time += duration;
  ++counters_.total_commands_processed;
  ++request.session.commands_processed.edit();
  if (context_.settings.latency_tracking) {
    if (!stats.latencies) [[unlikely]]
      stats.latencies = std::make_unique<LatencyHistogram>();
    stats.latencies->add(duration);
  }
  if (duration >= slow_threshold) [[unlikely]]
    note_slow_command(request, duration);
}

[[gnu::cold]] void Engine::note_slow_command(const Request& request, std::chrono::nanoseconds duration) {
  costly_command_observers.tell(
      [&](CostlyCommandObserver& observer) { observer.on_slow_command(request, duration); });
}

void Engine::note_large_request(const Request& request, std::size_t bytes) {
  costly_command_observers.tell(
      [&](CostlyCommandObserver& observer) { observer.on_large_request(request, bytes); });
}

[[gnu::cold]] void Engine::note_large_reply(const Request& request, std::size_t bytes) {
  if (depth_ > 0 || request.session.origin != Session::Origin::client) return;
  costly_command_observers.tell(
      [&](CostlyCommandObserver& observer) { observer.on_large_reply(request, bytes); });
}

void Engine::count_wait(const Request& request, std::chrono::nanoseconds duration) {
  count(request, duration);
}

void Engine::refuse(Session& session, const Command* command, std::string_view error) {
  if (command) ++command->stats.rejected_calls;
  const std::uint64_t errors_before = errors_;
  const bool is_inner = session.origin == Session::Origin::script || session.transaction->is_executing;
  if (command && command->refuse && !is_inner) {
    command->refuse(session, error);
  } else {
    if (session.in_transaction() && !is_inner) session.transaction_is_spoiled = true;
    session.reply.error(error);
  }
  errors_accounted_for_ += errors_ - errors_before;
}

std::string Engine::explain_unknown(Arguments arguments) const {
  if (table_.find(arguments[0])) {
    return "ERR unknown subcommand '" + std::string(excerpt(arguments[1], longest_excerpt)) + "'. Try " +
           uppercase(arguments[0]) + " HELP.";
  }
  std::string text = "ERR unknown command '" + std::string(excerpt(arguments[0], longest_excerpt)) + "'";
  if (const std::string_view note = missing_module_note(arguments[0]); !note.empty())
    return text.append(note);
  std::string quoted;
  for (const std::string_view word : arguments.subspan(1)) {
    if (quoted.size() >= longest_excerpt) break;
    quoted += "'" + std::string(excerpt(word, longest_excerpt - quoted.size())) + "' ";
  }
  return quoted.empty() ? text : text + ", with args beginning with: " + quoted;
}

void Engine::on_error_reply(std::string_view text) {
  constexpr std::size_t longest_code = 32;
  ++errors_;
  ++counters_.total_error_replies;
  const std::size_t space = text.substr(0, longest_code).find(' ');
  const std::string_view code = space == std::string_view::npos ? "ERR" : text.substr(0, space);
  auto& counts = counters_.errors_by_code;
  if (const auto known = counts.find(code); known != counts.end()) {
    ++known->second;
  } else if (counts.size() < Counters::max_error_codes) {
    counts.emplace(code, 1);
  }
}

}  // namespace aerie
