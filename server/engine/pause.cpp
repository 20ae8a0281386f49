#include "server/engine/pause.h"

#include <algorithm>
#include <map>

namespace aerie {
namespace {

// The loop counts in nanoseconds, which overflow after 292 years.
constexpr std::chrono::milliseconds longest = std::chrono::years(100);

}  // namespace

Pause::Pause(eventloop::EventLoop& loop, const Clock& clock, Engine& engine, Dataset& dataset,
             Sessions& sessions)
    : loop_(loop), clock_(clock), engine_(engine), dataset_(dataset), sessions_(sessions) {
  sessions.observers.add(*this);
  engine.gates.install(Gate::pause, [this](const Request& request) { return admit(request); });
}

Pause::~Pause() {
  for (Term& term : terms_) cancel_timer(term);
  sessions_.observers.remove(*this);
}

void Pause::begin(Cause cause, Extent extent, std::optional<std::chrono::milliseconds> duration) {
  Term& term = terms_[static_cast<std::size_t>(cause)];
  const std::chrono::milliseconds time = std::min(duration.value_or(longest), longest);
  if (clock_.steady() + time > term.until) {
    const eventloop::TimerId timer = loop_.add_timer(time, [this, cause] {
      end(cause);
      return eventloop::NextRun();
    });
    cancel_timer(term);
    term.timer = timer;
    term.until = clock_.steady() + time;
  }
  term.extent = std::max(term.extent, extent);
  apply();
}

void Pause::end(Cause cause) {
  Term& term = terms_[static_cast<std::size_t>(cause)];
  cancel_timer(term);
  term = {};
  apply();
  // Those that another cause still holds come back here.
  std::map<std::uint64_t, Session*> line;
  for (const auto& [session, place] : held_) line.emplace(place, session);
  held_.clear();
  for (const auto& [place, session] : line) {
    session->is_paused = false;
    session->resume();
  }
}

Pause::Extent Pause::extent() const {
  Extent strictest = Extent::nothing;
  for (const Term& term : terms_) strictest = std::max(strictest, term.extent);
  return strictest;
}

Verdict Pause::admit(const Request& request) {
  if (request.session.is_replica || request.session.origin == Session::Origin::replay) return {};
  if (extent() == Extent::writes && !request.is(CommandFlag::write | CommandFlag::may_replicate)) return {};
  held_.try_emplace(&request.session, arrivals_++);
  request.session.is_paused = true;
  return {Verdict::Kind::wait};
}

void Pause::cancel_timer(Term& term) {
  if (term.timer) loop_.cancel_timer(*term.timer);
}

void Pause::apply() {
  dataset_.is_paused = extent() != Extent::nothing;
  engine_.gates.set_for_everyone(Gate::pause, dataset_.is_paused);
}

}  // namespace aerie
