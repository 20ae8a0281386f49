#include "server/persistence/loader.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "base/numbers.h"
#include "server/engine/engine.h"
#include "server/info/info.h"
#include "server/process/log.h"
#include "server/upkeep/value_compression.h"

namespace aerie {

using namespace std::chrono_literals;

Loader::Loader(const Parts& parts, Snapshots& snapshots) : parts_(parts), snapshots_(snapshots) {
  parts.engine.gates.install(Gate::loading, [this](const Request& request) { return admit(request); });
  parts.jobs.add(*this);
  parts.compression.after_training = [this] {
    if (is_loading()) parts_.jobs.start(*this);
  };
}

Loader::~Loader() {
  parts_.compression.after_training = {};
  parts_.jobs.remove(*this);
}

void Loader::start(std::unique_ptr<Load> load, Serving serving, Done done) {
  load_ = std::move(load);
  serving_ = serving;
  done_ = std::move(done);
  start_ = last_logged_ = parts_.clock.steady();
  set_loading(true);
  parts_.jobs.start(*this);
}

void Loader::set_loading(bool loading) {
  parts_.dataset.is_loading = loading;
  parts_.engine.gates.set_for_everyone(Gate::loading, loading);
  snapshots_.hold(loading);
}

void Loader::finish() {
  while (is_loading()) {
    parts_.compression.finish_training();
    step();
  }
}

void Loader::cancel() {
  load_.reset();
  done_ = {};
  set_loading(false);
}

void Loader::abort(const std::string& cause) {
  if (load_) conclude({.error = cause});
}

bool Loader::is_ahead_of_pace() const {
  const std::chrono::microseconds delay = parts_.settings.key_load_delay;
  return delay.count() > 0 &&
         (parts_.clock.tick() - start_) / delay < static_cast<std::int64_t>(load_->result().keys_loaded);
}

bool Loader::step() {
  if (!load_ || is_ahead_of_pace() || parts_.compression.is_training()) return false;
  LoadResult result;
  try {
    if (parts_.compression.compress_replayed_again() || load_->step()) {
      if (parts_.clock.steady() - last_logged_ < 2s) return true;
      last_logged_ = parts_.clock.steady();
      log::notice("Loading: {:.0f}% of {}", percent_loaded(), human_bytes(load_->total_bytes()));
      return true;
    }
    result = load_->result();
    keys_loaded_ = result.keys_loaded;
    keys_expired_ = result.keys_expired;
    const std::chrono::duration<double> time = parts_.clock.tick() - start_;
    log::notice("DB loaded from disk: {} in {:.3f} seconds", human_bytes(load_->total_bytes()), time.count());
  } catch (const std::bad_alloc&) {
    result.error = "the system has no memory left for the data";
  } catch (const std::exception& error) {
    result.error = error.what();
  }
  conclude(result);
  return is_loading();
}

void Loader::conclude(const LoadResult& result) {
  const Done done = std::move(done_);
  cancel();
  done(result);
  if (!parts_.engine.is_running()) parts_.engine.settle();
}

Verdict Loader::admit(const Request& request) const {
  const CommandFlag flags = request.flags();
  const bool may_run = serving_ == Serving::old_data ? !has(flags, CommandFlag::no_async_loading)
                                                     : has(flags, CommandFlag::loading);
  return may_run || request.session.is_from_primary_or_aof()
             ? Verdict{}
             : Verdict::refuse("LOADING Redis is loading the dataset in memory");
}

double Loader::percent_loaded() const {
  return 100.0 * static_cast<double>(load_->loaded_bytes()) /
         static_cast<double>(std::max<std::uint64_t>(load_->total_bytes(), 1));
}

void Loader::report(InfoFields& fields) const {
  fields.set("loading", load_ && serving_ != Serving::old_data);
  fields.set("async_loading", load_ && serving_ == Serving::old_data);
  fields.set("rdb_last_load_keys_expired", keys_expired_);
  fields.set("rdb_last_load_keys_loaded", keys_loaded_);
  if (!load_) return;
  const auto elapsed = parts_.clock.steady() - start_;
  const double percent = percent_loaded();
  const double seconds_left =
      percent > 0 ? std::chrono::duration<double>(elapsed).count() * (100 - percent) / percent : 1;
  fields.set(
      "loading_start_time",
      std::chrono::floor<std::chrono::seconds>((parts_.clock.wall() - elapsed).time_since_epoch()).count());
  fields.set("loading_total_bytes", load_->total_bytes());
  fields.set("loading_rdb_used_mem", parse_integer(load_->result().fields["used-mem"]).value_or(0));
  fields.set("loading_loaded_bytes", load_->loaded_bytes());
  fields.set("loading_loaded_perc", percent);
  fields.set("loading_eta_seconds", static_cast<std::int64_t>(seconds_left));
}

}  // namespace aerie
