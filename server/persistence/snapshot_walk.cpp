#include "server/persistence/snapshot_walk.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/invariant.h"
#include "store/memory/reclaimer.h"

namespace aerie {
namespace {

namespace rdb = store::rdb;

constexpr std::size_t chunk_size = 256 * kibibyte;
constexpr int buckets_per_step = 32;

}  // namespace

SnapshotWalk::SnapshotWalk(Dataset& dataset, SnapshotSink& sink, std::shared_ptr<SnapshotEncoder> encoder,
                           const std::optional<SlotSet>& slots, rdb::Buffer start)
    : dataset_(dataset), sink_(sink), encoder_(std::move(encoder)), slots_(slots), chunk_{std::move(start)} {
  for (int number = 0; number < dataset.database_count(); ++number) {
    store::Database& database = dataset.database_to_save(number);
    const std::size_t keys = slots ? database.slots().size_of(*slots) : database.size_with_hidden();
    if (keys > 0) sources_.push_back({&database, {number, keys, std::min(keys, database.with_expiry())}});
    total_keys_ += keys;
  }
  std::ranges::sort(sources_, {}, &Source::database);
  dataset.begin_snapshot(*this, slots);
}

SnapshotWalk::~SnapshotWalk() { dataset_.end_snapshot(); }

// Trouble with the snapshot fails the snapshot, and not the command that happened to meet it.
template <class Write>
void SnapshotWalk::guarded(Write write) try {
  if (sink_.takes_bytes()) write();
} catch (const std::bad_alloc&) {
  sink_.fail(std::string(SnapshotSink::no_memory));
} catch (const std::exception& error) {
  sink_.fail(error.what());
}

store::HeldBytes SnapshotWalk::buffered() const {
  store::HeldBytes bytes = chunk_.old_versions;
  bytes += in_waiting_chunks_;
  return bytes;
}

store::HeldBytes SnapshotWalk::held_in_heap() const {
  store::HeldBytes held = store::held_by_frozen_views;
  held.deleted += flushed_bytes_;
  return held;
}

SnapshotWalk::Progress SnapshotWalk::step() {
  if (spent_) {
    if (!spent_->dispose_some()) spent_.reset();
  } else if (sink_.takes_bytes() && sink_.backlog() >= max_backlog) {
    if (!measure_flushed()) return Progress::paused;
  } else if (!big_values_.empty()) {
    write_slice();
  } else if (Source* source = next_source()) {
    walk_some(*source);
  } else {
    guarded([&] {
      invariant(saved_keys_ == total_keys_, "a snapshot has each key of its instant once");
      encoder_->write_end(chunk_.bytes);
      sink_.write(chunk_);
      sink_.finish();
    });
    return Progress::finished;
  }
  return Progress::going_on;
}

SnapshotWalk::Source* SnapshotWalk::source_of(const store::Database& database) {
  const auto found = std::ranges::lower_bound(sources_, &database, std::less<>(), &Source::database);
  return found != sources_.end() && found->database == &database && !found->is_walked ? &*found : nullptr;
}

SnapshotWalk::Source* SnapshotWalk::next_source() {
  if (!flushed_.empty()) return flushed_.front().source;
  while (next_source_ < sources_.size() && sources_[next_source_].is_walked) ++next_source_;
  return next_source_ < sources_.size() ? &sources_[next_source_] : nullptr;
}

void SnapshotWalk::walk_some(Source& source) {
  const std::uint64_t end = sink_.size() + chunk_.bytes.size() + rdb::work_per_slice;
  for (int left = buckets_per_step;
       left > 0 && big_values_.empty() && sink_.size() + chunk_.bytes.size() < end; --left) {
    source.cursor = source.database->save_unmarked(
        source.cursor, slots_, [&](const store::Entry& entry) { save(entry, source, std::nullopt); });
    if (source.cursor == 0) return finish_source(source);
  }
}

void SnapshotWalk::finish_source(Source& source) {
  source.is_walked = true;
  if (flushed_.empty()) return;
  flushed_bytes_ -= flushed_.front().measured_bytes;
  store::reclaim(std::move(flushed_.front().database));
  flushed_.pop_front();
}

void SnapshotWalk::before_change(const store::Database& database, const store::Entry& entry,
                                 store::Cause cause) {
  Source* source = source_of(database);
  invariant(source != nullptr, "a database that has been walked has no unsaved key");
  save(entry, *source, cause);
}

void SnapshotWalk::save(const store::Entry& entry, Source& source, std::optional<store::Cause> cause) {
  guarded([&] {
    rdb::Buffer head;
    if (auto writer = encoder_->freeze(head, entry, source.origin)) {
      big_values_.push_back({{std::move(head)}, std::move(writer)});
      return;
    }
    const std::size_t before = chunk_.bytes.size();
    encoder_->write_small(chunk_.bytes, entry, source.origin, cause.has_value());
    if (cause) chunk_.old_versions[*cause] += chunk_.bytes.size() - before;
    if (chunk_.bytes.size() >= chunk_size) close_chunk();
  });
  ++saved_keys_;
}

void SnapshotWalk::close_chunk() {
  if (is_inside_big_value_) {
    in_waiting_chunks_ += waiting_chunks_.emplace_back(std::exchange(chunk_, {})).old_versions;
  } else {
    sink_.write(chunk_);
  }
  chunk_.bytes = sink_.spare_buffer();
}

void SnapshotWalk::write_slice() {
  BigValue& value = big_values_.front();
  bool is_whole = true;
  guarded([&] {
    if (!is_inside_big_value_) {
      if (!chunk_.bytes.empty()) close_chunk();
      encoder_->note_big_value();
      is_inside_big_value_ = true;
      rdb::Buffer head = std::exchange(value.chunk.bytes, sink_.spare_buffer());
      value.chunk.bytes.append(head.view());
    }
    is_whole = value.writer->write_some(value.chunk.bytes);
    if (!is_whole && value.chunk.bytes.size() < chunk_size) return;
    sink_.write(value.chunk);
    if (!is_whole) value.chunk.bytes = sink_.spare_buffer();
  });
  if (is_whole) finish_big_value();
}

void SnapshotWalk::finish_big_value() {
  spent_ = std::move(big_values_.front().writer);
  big_values_.pop_front();
  is_inside_big_value_ = false;
  // A file that has failed takes them too, to free them.
  sink_.write(waiting_chunks_);
  in_waiting_chunks_ = {};
}

void SnapshotWalk::inherit(std::unique_ptr<store::Database> database) {
  Source* source = source_of(*database);
  if (!source) return store::reclaim(std::move(database));
  keep_until_walked(*source, std::move(database));
}

void SnapshotWalk::inherit_part(const store::Database& origin, std::unique_ptr<store::Database> part) try {
  const Source* whole = source_of(origin);
  if (!whole) return store::reclaim(std::move(part));
  Source& source = parts_.emplace_back(Source{part.get(), whole->origin});
  keep_until_walked(source, std::move(part));
} catch (const std::bad_alloc&) {
  sink_.fail(std::string(SnapshotSink::no_memory));
}

void SnapshotWalk::keep_until_walked(Source& source, std::unique_ptr<store::Database> database) {
  const std::size_t table_bytes = database->table_memory();
  try {
    flushed_.emplace_back(Flushed{&source, nullptr, table_bytes}).database = std::move(database);
    flushed_bytes_ += table_bytes;
  } catch (const std::bad_alloc&) {
    sink_.fail(std::string(SnapshotSink::no_memory));
    source.is_walked = true;
  }
}

bool SnapshotWalk::measure_flushed() {
  const auto flushed =
      std::ranges::partition_point(flushed_, [](const Flushed& one) { return !one.measuring_at; });
  if (flushed == flushed_.end()) return false;
  for (int left = buckets_per_step; left > 0 && flushed->measuring_at; --left) {
    const store::Cursor next =
        flushed->database->scan(*flushed->measuring_at, [&](const store::Entry& entry) {
          const std::size_t bytes = entry.memory();
          flushed->measured_bytes += bytes;
          flushed_bytes_ += bytes;
        });
    flushed->measuring_at = next == 0 ? std::nullopt : std::optional(next);
  }
  return true;
}

}  // namespace aerie
