#include "server/engine/blocking.h"

#include <algorithm>

#include "server/engine/call.h"

namespace aerie {
namespace {

// The loop counts in nanoseconds, which overflow after 292 years.
constexpr std::chrono::milliseconds longest_timeout = std::chrono::years(100);
constexpr std::chrono::milliseconds pause_check_interval{10};

}  // namespace

void Call::block(const Wait& wait) {
  scope_.stop_if_failed();
  context_.blocking.block({session, command, args.all()}, wait);
}

void Call::retry_after(std::chrono::milliseconds delay) { context_.blocking.retry_after(session, delay); }
void Call::note_minor_change(std::string_view key) { context_.blocking.note_minor_change(session.db, key); }

Blocking::Blocking(eventloop::EventLoop& loop, Dataset& dataset, Sessions& sessions, Counters& counters,
                   Retry retry, Settle settle, Count count)
    : loop_(loop),
      dataset_(dataset),
      sessions_(sessions),
      counters_(counters),
      retry_(std::move(retry)),
      settle_(std::move(settle)),
      count_(std::move(count)) {
  sessions_.observers.add(*this);
}

Blocking::~Blocking() {
  while (!waiters_.empty()) forget(*waiters_.begin()->second.session);
  sessions_.observers.remove(*this);
}

void Blocking::block(const Request& request, const Wait& wait) {
  Session& session = request.session;
  if (!waiters_.contains(&session)) {
    Waiter& waiter = waiters_[&session] = {
        .session = &session,
        .command = &request.command,
        .arguments = OwnedArguments(wait.retry_with.empty() ? request.arguments : wait.retry_with),
        .type = wait.type,
        .wakes_on_removal = wait.wakes_on_removal,
        .wakes_on_minor_changes = wait.wakes_on_minor_changes,
        .on_timeout = wait.on_timeout};
    try {
      join_queues(waiter, wait.keys);
      if (wait.timeout.count() > 0) {
        waiter.timer = loop_.add_timer(std::min(wait.timeout, longest_timeout), [this, &session] {
          release(session);
          return eventloop::NextRun();
        });
        ++with_timeout_;
      }
    } catch (...) {
      forget(session);
      throw;
    }
  }
  session.is_blocked = true;
}

void Blocking::join_queues(Waiter& waiter, Arguments keys) {
  waiter.places.reserve(keys.size());
  for (const std::string_view key : keys) {
    const auto queue = queues_.try_emplace(DbKey(waiter.session->db, key)).first;
    std::list<Waiter*>& waiters = queue->second.waiters;
    if (!waiters.empty() && waiters.back() == &waiter) continue;
    waiter.places.emplace_back(queue, waiters.insert(waiters.end(), &waiter));
    if (waiter.wakes_on_removal) keys_watched_for_removal_ += ++queue->second.watching_removal == 1;
    queue->second.watching_minor_changes += waiter.wakes_on_minor_changes;
  }
  dataset_.observers.set(*this, !queues_.empty());
}

void Blocking::forget(Session& session) noexcept {
  const auto found = waiters_.find(&session);
  if (found == waiters_.end()) return;
  const Waiter& waiter = found->second;
  for (const auto& [queue, position] : waiter.places) {
    queue->second.waiters.erase(position);
    if (waiter.wakes_on_removal) keys_watched_for_removal_ -= --queue->second.watching_removal == 0;
    queue->second.watching_minor_changes -= waiter.wakes_on_minor_changes;
    if (queue->second.waiters.empty()) queues_.erase(queue);
  }
  with_timeout_ -= waiter.timer.has_value();
  if (waiter.timer) loop_.cancel_timer(*waiter.timer);
  if (waiter.retry_timer) loop_.cancel_timer(*waiter.retry_timer);
  waiters_.erase(found);
  session.is_blocked = false;
  if (queues_.empty()) dataset_.observers.remove(*this);
}

bool Blocking::release(Session& session, const Answer& answer) {
  const auto found = waiters_.find(&session);
  if (found == waiters_.end()) return false;
  const Waiter& waiter = found->second;
  const std::uint64_t errors_before = counters_.total_error_replies;
  if (session.replies == Session::Replies::on) {
    const Answer& chosen = answer ? answer : waiter.on_timeout;
    if (chosen) {
      chosen(session.reply);
    } else {
      session.reply.null_array();
    }
  } else if (session.replies == Session::Replies::skipping) {
    session.replies = Session::Replies::on;
  }
  waiter.command->stats.failed_calls += counters_.total_error_replies != errors_before;
  count_({session, *waiter.command, waiter.arguments.view()}, waiter.time_spent);
  forget(session);
  session.resume();
  return true;
}

std::vector<Request> Blocking::waiting_for_keys() const {
  std::vector<Request> requests;
  for (const auto& [session, waiter] : waiters_) {
    if (!waiter.places.empty())
      requests.push_back({*waiter.session, *waiter.command, waiter.arguments.view()});
  }
  return requests;
}

void Blocking::add_time(const Session& session, std::chrono::nanoseconds duration) {
  if (const auto found = waiters_.find(&session); found != waiters_.end())
    found->second.time_spent += duration;
}

void Blocking::on_finish(Session& session) { forget(session); }

void Blocking::on_change(const Change& change) {
  if (change.event.is(EventTrait::read_only)) return;
  if (change.event.is(EventTrait::minor)) return note_minor_change(change.db, change.key);
  if (const auto queue = queues_.find(DbKeyOrder::View(change.db, change.key)); queue != queues_.end())
    mark_ready(queue);
}

void Blocking::note_minor_change(int db, std::string_view key) {
  const auto queue = queues_.find(DbKeyOrder::View(db, key));
  if (queue != queues_.end() && queue->second.watching_minor_changes > 0) mark_ready(queue);
}

void Blocking::retry_after(const Session& session, std::chrono::milliseconds delay) {
  Waiter& waiter = waiters_.at(&session);
  if (waiter.retry_timer) loop_.cancel_timer(*waiter.retry_timer);
  waiter.retry_timer =
      loop_.add_timer(std::min(delay, longest_timeout), [this, &waiter]() -> eventloop::NextRun {
        if (dataset_.is_paused) return pause_check_interval;
        waiter.retry_timer.reset();
        for (const auto& [queue, position] : waiter.places) mark_ready(queue);
        settle_();
        return std::nullopt;
      });
}

void Blocking::before_flush(std::optional<int> db) {
  const auto places = keys_in_db(queues_, db);
  for (auto queue = places.begin(); queue != places.end(); ++queue) mark_ready(queue);
}

void Blocking::before_swap(int a, int b) {
  before_flush(a);
  before_flush(b);
}

void Blocking::mark_ready(WaitQueues::iterator queue) {
  if (queue->second.is_ready) return;
  ready_.push_back(queue->first);
  queue->second.is_ready = true;
}

void Blocking::serve_ready_keys() {
  while (!ready_.empty()) {
    const DbKey place = std::move(ready_.front());
    ready_.pop_front();
    serve(place);
  }
}

std::optional<store::Type> Blocking::type_at(const DbKey& place) const {
  const store::Entry* entry = dataset_.database(place.first).find(place.second);
  return entry && !entry->expired_by(dataset_.now()) ? std::optional(entry->type()) : std::nullopt;
}

void Blocking::serve(const DbKey& place) {
  const auto found = queues_.find(place);
  if (found == queues_.end()) return;
  WaitQueue& queue = found->second;
  queue.is_ready = false;
  // The queue itself goes with its last waiter, so its end is not looked at again.
  auto next = queue.waiters.begin();
  for (std::size_t left = queue.waiters.size(); left > 0; --left) {
    const std::optional<store::Type> type = type_at(place);
    if (!type && queue.watching_removal == 0) return;
    const Waiter& waiter = **next++;
    Session& session = *waiter.session;
    if (type != waiter.type && !waiter.wakes_on_removal) continue;
    if (session.link && !session.link->is_connected()) session.end(Session::Ending::now);
    if (session.ending != Session::Ending::no) continue;
    session.is_blocked = false;
    retry_(session, *waiter.command, waiter.arguments.view());
    if (session.is_blocked) continue;
    forget(session);
    session.resume();
  }
}

Blocking::Figures Blocking::figures() const {
  return {.sessions = waiters_.size(),
          .with_timeout = with_timeout_,
          .keys = queues_.size(),
          .keys_watched_for_removal = keys_watched_for_removal_};
}

}  // namespace aerie
