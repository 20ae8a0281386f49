#include "server/upkeep/value_compression.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "store/memory/tidying.h"

namespace aerie {
namespace {

using namespace std::chrono_literals;
namespace compressed = store::compressed;

constexpr auto cold_after = 5s;
// In entries looked at. That is about half a percent of a core.
constexpr std::ptrdiff_t credit_per_second = 200'000;
constexpr std::ptrdiff_t credit_per_gain = 256;

// The tight level takes about a millisecond for this.
constexpr std::size_t longest_tight = 16 * kibibyte;

// Past this, memory is short.
std::size_t high_water(const Settings& settings) {
  return settings.maxmemory == 0 ? SIZE_MAX : settings.maxmemory - settings.maxmemory / 10;
}

std::size_t text_size(const store::Entry& entry) {
  return entry.is_compressed() ? compressed::text_size(entry.bytes()) : entry.bytes().size();
}

bool may_have_candidates(const store::Database& database) {
  if (database.size_with_hidden() == 0) return false;
  for (std::size_t size = compressed::min_size; size <= compressed::max_size; size *= 2) {
    if (database.sizes().count(store::Type::string, std::bit_width(size)) > 0) return true;
  }
  return false;
}

}  // namespace

ValueCompression::ValueCompression(Config& config, Dataset& dataset, Jobs& jobs, eventloop::EventLoop& loop,
                                   Clock& clock, Info& info)
    : settings_(config.settings()), dataset_(dataset), jobs_(jobs), loop_(loop), clock_(clock) {
  apply_setting();
  config.on_change({"value-compression"}, [this] { apply_setting(); });
  info.add(InfoSection::memory, [](InfoFields& fields) {
    const compressed::Totals& totals = compressed::totals();
    fields.set("compressed_values", totals.strings);
    fields.set("compressed_values_bytes", totals.stored_bytes);
    fields.set("compressed_values_saved_bytes", totals.text_bytes - totals.stored_bytes);
    fields.set("compression_dictionaries", totals.dictionaries);
  });
}

void ValueCompression::apply_setting() {
  if (settings_.value_compression && !active_) {
    active_.emplace(loop_, [this](bool is_new) { conclude_training(is_new); });
  } else if (!settings_.value_compression) {
    active_.reset();
    protects_loaded_ = false;
  }
  dataset_.string_observer = active_ ? static_cast<StringObserver*>(this) : nullptr;
  start_pass(Pass::usual);
}

void ValueCompression::conclude_training(bool has_new_dictionary) {
  if (has_new_dictionary) {
    skips_ = back_off_ = 0;
    active_->redoes_replayed = dataset_.is_loading;
    // What lies ahead has gone longest without a look, so the walk first goes on.
    reworks_next_ = !rests_until_ && pass_ != Pass::tight;
    if (reworks_next_) {
      pass_ = Pass::rework;
    } else {
      start_pass(Pass::rework);
    }
  }
  credit_ = credit_per_second / settings_.hz;
  jobs_.start(*this);
  if (after_training) after_training();
}

void ValueCompression::on_put(int db, store::KeyHandle& handle) noexcept {
  const store::Entry& entry = handle.entry();
  if (!compressed::is_candidate(entry) || !compressed::is_untried(entry) || !is_short_of_memory()) return;
  if (active_->hot.contains(entry)) return;
  if (dataset_.is_loading)
    store::if_memory_allows([&] { active_->replayed.add(db, entry.key(), entry.bytes().size()); });
  // Values that do not shrink are tried only now and then. The walk has the rest.
  constexpr unsigned tolerated_failures = 16;
  if (failed_puts_ >= tolerated_failures && ++failed_puts_ % tolerated_failures != 0) return;
  const bool is_sample = is_sampling() || is_training();
  store::if_memory_allows([&] { failed_puts_ = compress(handle) || is_sample ? 0 : failed_puts_ + 1; });
  protects_loaded_ |= dataset_.is_loading;
}

void ValueCompression::on_use(int db, const store::Entry& entry) {
  constexpr std::size_t max_waiting = 4096;
  constexpr std::size_t longest_key = 1024;
  if (!compressed::is_candidate(entry) || !active_->hot.note_use(entry) || !entry.is_compressed()) return;
  if (active_->to_expand.size() < max_waiting && entry.key().size() <= longest_key)
    store::if_memory_allows([&] { active_->to_expand.emplace_back(db, entry.key()); });
}

void ValueCompression::start_pass(Pass pass) {
  if (active_ && pass != Pass::tight) active_->tight.reset();
  pass_ = pass;
  db_ = 0;
  cursor_ = 0;
  rests_until_.reset();
  has_left_some_ = false;
  spared_bytes_ = 0;
  changes_at_start_ = dataset_.changes();
}

void ValueCompression::finish_pass() {
  if (std::exchange(reworks_next_, false)) return start_pass(Pass::rework);
  rests_until_ = clock_.steady() + 1s;
  if (active_) active_->trainer.note_rest();
}

bool ValueCompression::is_short_of_memory() const {
  return dataset_.is_loading || dataset_.memory() > high_water(settings_);
}

bool ValueCompression::has_room_for(const store::Entry& entry, std::size_t limit) const {
  // The entry may grow too, by what points to the text.
  constexpr std::size_t margin = 64;
  return dataset_.memory() + store::heap::rounded(text_size(entry)) + margin <= limit;
}

bool ValueCompression::has_work() {
  if (!active_ && compressed::totals().strings == 0 && compressed::totals().dictionaries == 0) return false;
  // On an idle server, nothing else tells the keys' clock that they have cooled.
  dataset_.set_time(clock_.now());
  compressed::Dictionary::drop_unused();
  credit_ = credit_per_second / settings_.hz;
  if (active_ && clock_.steady() > active_->hot_since + cold_after) {
    active_->hot.clear();
    active_->hot_since = clock_.steady();
    active_->expanded_bytes = 0;
  }
  if (active_ && !dataset_.is_loading) active_->replayed.clear();
  protects_loaded();
  // A load or a full sync counts as no change.
  if (dataset_.is_loading) has_left_some_ = true;
  if (rests_until_ && clock_.steady() >= *rests_until_ &&
      (has_left_some_ || dataset_.changes() != changes_at_start_))
    start_pass(Pass::usual);
  if (!active_) return !rests_until_ && dataset_.memory() < high_water(settings_);
  return !rests_until_ || !active_->to_expand.empty();
}

bool ValueCompression::step() try {
  if (active_ && !active_->to_expand.empty()) {
    const auto [db, key] = std::move(active_->to_expand.back());
    active_->to_expand.pop_back();
    expand_hot(db, key);
    return true;
  }
  if (rests_until_ || (is_training() && !is_short_of_memory())) return false;
  walk_some(credit_, is_short_of_memory() ? Haste::short_of_memory : Haste::none);
  return credit_ > 0;
} catch (const std::bad_alloc&) {
  return false;
}

bool ValueCompression::is_wanted(const store::Entry& entry, Haste haste) {
  if (!active_) return entry.is_compressed();
  if (!compressed::is_candidate(entry)) return false;
  if (pass_ == Pass::usual && !compressed::is_untried(entry)) return false;
  if (entry.is_compressed()) {
    if (active_->trainer.dictionary().has_compressed(entry))
      return pass_ == Pass::tight && text_size(entry) <= longest_tight;
    // One dictionary gains little over another.
    return haste != Haste::command_waits || !compressed::has_dictionary(entry);
  }
  bool is_spared = active_->hot.contains(entry);
  if (haste == Haste::none) {
    // One that has been tried is not waited for, since no usual pass comes back to it.
    is_spared |= compressed::is_untried(entry) && !dataset_.access_clock().is_cold(entry, cold_after);
  } else if (is_spared && !dataset_.is_loading) {
    is_spared = (spared_bytes_ += entry.bytes().size()) <= settings_.maxmemory / 10;
  }
  has_left_some_ |= is_spared;
  return !is_spared;
}

// One bucket, or one of its strings. True if a string has been recoded, or has served as a sample.
bool ValueCompression::walk_some(std::ptrdiff_t& credit, Haste haste) {
  if (!keys_.empty()) {
    const auto [db, key] = std::move(keys_.back());
    keys_.pop_back();
    store::KeyHandle handle = dataset_.open_to_recode(db, key);
    return handle.exists() && is_wanted(handle.entry(), haste) && recode(handle, credit);
  }
  if (db_ == dataset_.database_count()) {
    finish_pass();
    return false;
  }
  --credit;
  const auto look_at = [&](const store::Entry& entry) {
    --credit;
    if (is_wanted(entry, haste)) keys_.emplace_back(db_, entry.key());
  };
  const store::Database& database = dataset_.database(db_);
  cursor_ =
      may_have_candidates(database) ? database.scan(cursor_, look_at, store::Database::Hidden::included) : 0;
  if (cursor_ == 0) ++db_;
  return false;
}

bool ValueCompression::recode(store::KeyHandle& handle, std::ptrdiff_t& credit) {
  const auto cost = static_cast<std::ptrdiff_t>(32 + text_size(handle.entry()) / 16);
  bool has_gained = false;
  if (active_) {
    const bool is_sample = active_->trainer.is_sampling() && compressed::is_untried(handle.entry());
    has_gained = compress(handle) || is_sample;
  } else if (has_room_for(handle.entry(), high_water(settings_))) {
    compressed::expand(handle);
    has_gained = true;
  } else {
    has_left_some_ = true;
  }
  credit = has_gained ? std::min(credit + credit_per_gain, credit_per_second) : credit - cost;
  return has_gained;
}

bool ValueCompression::compress(store::KeyHandle& handle) {
  DictionaryTrainer& trainer = active_->trainer;
  const bool is_first_time = compressed::is_untried(handle.entry());
  const std::size_t size = handle.bytes().size();
  if (is_first_time) trainer.offer(handle.bytes());
  const bool has_shrunk = compressed::compress(
      handle, active_->tight ? *active_->tight : trainer.dictionary(), active_->compressor);
  if (is_first_time) trainer.note_result(size, handle.bytes().size());
  return has_shrunk;
}

void ValueCompression::expand_hot(int db, std::string_view key) {
  if (is_short_of_memory()) free_some();
  store::KeyHandle handle = dataset_.open_to_recode(db, key);
  if (!handle.exists() || !handle.is_compressed()) return;
  if (!has_room_for(handle.entry(), high_water(settings_))) {
    // A full cache gives its hot keys what little room comes up.
    if (active_->expanded_bytes > settings_.maxmemory / 100 ||
        !has_room_for(handle.entry(), settings_.maxmemory))
      return;
    active_->expanded_bytes += text_size(handle.entry());
  }
  compressed::expand(handle);
  has_left_some_ = true;
}

// It goes on from one pass to the next, but not round a small keyspace again and again.
bool ValueCompression::look_for_gain(std::ptrdiff_t credit) {
  for (bool may_start = true; credit > 0;) {
    if (rests_until_) {
      if (!std::exchange(may_start, false)) return false;
      start_pass(Pass::usual);
    }
    if (walk_some(credit, Haste::command_waits)) return true;
  }
  return false;
}

ValueCompression::Relief ValueCompression::free_some() try {
  constexpr std::ptrdiff_t credit = 256;
  constexpr unsigned max_skips = 255;
  if (!active_) return Relief::none;
  if (protects_loaded()) return squeeze_some();
  // Most of the gain comes with the first dictionary, so no key goes for want of it.
  const DictionaryTrainer& trainer = active_->trainer;
  if (trainer.is_training() && !trainer.has_ever_trained()) return Relief::later;
  if (skips_ > 0) {
    --skips_;
    return Relief::none;
  }
  if (look_for_gain(credit)) {
    back_off_ = 0;
    return Relief::some;
  }
  skips_ = std::exchange(back_off_, std::min(2 * back_off_ + 1, max_skips));
  return Relief::none;
} catch (const std::bad_alloc&) {
  return Relief::none;
}

bool ValueCompression::protects_loaded() {
  if (!protects_loaded_ || dataset_.is_loading) return false;
  const std::size_t limit = settings_.maxmemory;
  // The end of an AOF may not have had its dictionary yet.
  const std::size_t tolerated = std::max(limit / 10, std::min(limit / 2, DictionaryTrainer::usual_lag));
  if (dataset_.memory() > limit && dataset_.memory() <= limit + tolerated) return true;
  protects_loaded_ = false;
  start_pass(pass_ == Pass::tight ? Pass::usual : Pass::rework);
  return false;
}

// The dictionary is not the one that the data had before, and may be a little worse.
ValueCompression::Relief ValueCompression::squeeze_some() {
  if (is_training()) return Relief::later;
  if (pass_ == Pass::usual) start_pass(Pass::rework);
  if (!rests_until_) {
    std::ptrdiff_t credit = 0;
    walk_some(credit, Haste::short_of_memory);
  } else if (pass_ == Pass::rework) {
    active_->tight.emplace(active_->trainer.dictionary(), store::zstd::Level::tight);
    start_pass(Pass::tight);
  } else {
    protects_loaded_ = false;
    start_pass(Pass::usual);
  }
  return Relief::some;
}

bool ValueCompression::compress_loaded(store::KeyHandle& handle) {
  if (!active_ || !compressed::is_candidate(handle.entry())) return false;
  protects_loaded_ = true;
  const bool is_sample = is_sampling();
  compress(handle);
  return is_sample;
}

bool ValueCompression::compress_replayed_again() {
  if (!active_ || !active_->redoes_replayed) return false;
  const std::optional<DbKey> key = active_->replayed.take_oldest();
  active_->redoes_replayed = key.has_value();
  if (!key) return false;
  store::KeyHandle handle = dataset_.open_to_recode(key->first, key->second);
  if (handle.exists() && compressed::is_candidate(handle.entry())) compress(handle);
  return true;
}

void ValueCompression::finish_training() {
  if (active_) active_->trainer.finish();
}

}  // namespace aerie
