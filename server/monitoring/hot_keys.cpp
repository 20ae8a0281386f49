#include "server/monitoring/hot_keys.h"

#include <algorithm>
#include <new>

#include "protocol/request_size.h"
#include "server/command/for_each_key.h"

namespace aerie {

HotKeys::HotKeys(Engine& engine, Clock& clock, Info& info) : engine_(engine), clock_(clock) {
  info.add(InfoSection::hotkeys, [this](InfoFields& fields) {
    if (!tracking_) return;
    fields.set("hotkeys-tracking-active", is_active_);
    fields.set("hotkeys-cmd-cpu-time", tracking_->own_time / std::chrono::milliseconds(1));
  });
}

void HotKeys::start(const Options& options) {
  tracking_ = Tracking{.options = options,
                       .start = clock_.now(),
                       .steady_start = clock_.steady(),
                       .cpu_at_start = process_cpu_time()};
  engine_.observers.add(*this);
  is_active_ = true;
  session_ = nullptr;
}

void HotKeys::stop() {
  tracking();
  engine_.observers.remove(*this);
  is_active_ = false;
  keys_ = std::vector<std::string_view>();
}

void HotKeys::stop_if_due() {
  if (!is_active_ || !tracking_ || !tracking_->options.duration) return;
  if (clock_.steady() - tracking_->steady_start >= *tracking_->options.duration) stop();
}

const HotKeys::Tracking* HotKeys::tracking() {
  if (!tracking_) return nullptr;
  if (is_active_) {
    const CpuTime now = process_cpu_time();
    tracking_->cpu = {now.user - tracking_->cpu_at_start.user, now.system - tracking_->cpu_at_start.system};
    tracking_->duration = clock_.steady() - tracking_->steady_start;
  }
  return &*tracking_;
}

// A script's commands count as a part of it. A transaction has no keys of its own, so its commands count
// alone.
void HotKeys::before_command(const Request& request) {
  const Session::Origin origin = request.session.origin;
  if (session_ || origin == Session::Origin::script || origin == Session::Origin::replay) return;
  if (request.command.keys.empty() && !request.command.find_keys) return;
  session_ = &request.session;
  command_start_ = clock_.steady();
  output_at_start_ = request.session.output.size();
}

void HotKeys::after_command(const Request& request) try {
  if (session_ != &request.session || !tracking_) return;
  session_ = nullptr;
  if (request.session.is_blocked) return;
  const Clock::Steady end = clock_.steady();
  const std::size_t replied = std::max(request.session.output.size(), output_at_start_) - output_at_start_;
  count(*tracking_, request, {end - command_start_, protocol::size_in_resp(request.arguments) + replied});
  tracking_->own_time += clock_.tick() - end;
} catch (const std::bad_alloc&) {
  return;  // The command has run, and must not fail for want of being counted.
}

void HotKeys::count(Tracking& tracking, const Request& request, Work work) {
  keys_.clear();
  for_each_key(request.command, request.arguments, [&](std::string_view key, bool is_key) {
    if (is_key) keys_.push_back(key);
  });
  if (keys_.empty()) return;
  const Options& options = tracking.options;
  tracking.all += work;
  if (options.slots && !options.slots->contains(slot_of(keys_.front()))) return;
  tracking.in_slots += work;
  if (random_.below(options.sample_ratio) != 0) return;
  tracking.sampled += work;
  // So that a key is listed however quick its command was.
  const auto share_of = [&](std::uint64_t amount) {
    return std::max<std::uint64_t>(amount / keys_.size(), 1);
  };
  for (const std::string_view key : keys_) {
    if (options.by_time)
      tracking.by_time.add(request.session.db, key, share_of(static_cast<std::uint64_t>(work.time.count())));
    if (options.by_bytes) tracking.by_bytes.add(request.session.db, key, share_of(work.bytes));
  }
}

}  // namespace aerie
