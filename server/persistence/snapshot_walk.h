#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/persistence/snapshot_encoder.h"
#include "server/persistence/snapshot_sink.h"
#include "store/rdb/frozen_writer.h"
#include "store/rdb/writer.h"

namespace aerie {

// Writes the keys as they were when it was made, while commands go on changing them. None of them waits.
//
// Making one flips the keyspace's mark, so that every entry is unsaved. An entry is saved and marked when the
// walk meets it, or before it changes. A small value is saved by writing it to a buffer. A big one is saved
// by freezing it, and its frozen view is then written in slices.
//
// It must be stepped to its end even if the file has failed, since no entry may be left unmarked.
class SnapshotWalk final : private SnapshotHook {
 public:
  // With this much unwritten, the walk pauses.
  static constexpr std::size_t max_backlog = 4 * mebibyte;

  enum class Progress : std::uint8_t {
    going_on,
    paused,    // Until the file has made progress.
    finished,  // All is with the file.
  };

  // `start` is all that comes before the keys. With `slots`, only the keys of those are written.
  SnapshotWalk(Dataset& dataset, SnapshotSink& sink, std::shared_ptr<SnapshotEncoder> encoder,
               const std::optional<SlotSet>& slots, store::rdb::Buffer start);
  SnapshotWalk(const SnapshotWalk&) = delete;
  SnapshotWalk& operator=(const SnapshotWalk&) = delete;
  ~SnapshotWalk();

  Progress step();

  std::size_t total_keys() const { return total_keys_; }
  std::size_t saved_keys() const { return saved_keys_; }
  // The old versions that the file has yet to get: small ones, and those in frozen views and flushed
  // databases.
  store::HeldBytes buffered() const;
  store::HeldBytes held_in_heap() const;

 private:
  // A database as it was at the start.
  struct Source {
    store::Database* database;
    SnapshotEncoder::Origin origin;
    store::Cursor cursor = 0;
    bool is_walked = false;
  };
  // One that has left the keyspace before it was walked.
  struct Flushed {
    Source* source;
    std::unique_ptr<store::Database> database;
    std::size_t measured_bytes;
    // None once all is measured.
    std::optional<store::Cursor> measuring_at = 0;
  };
  struct BigValue {
    // Its database, key head and latest slices.
    SnapshotChunk chunk;
    std::unique_ptr<store::rdb::FrozenWriter> writer;
  };

  void before_change(const store::Database& database, const store::Entry& entry, store::Cause cause) override;
  void inherit(std::unique_ptr<store::Database> database) override;
  void inherit_part(const store::Database& origin, std::unique_ptr<store::Database> part) override;
  std::size_t flushed_bytes() const override { return flushed_bytes_; }
  bool measure_flushed() override;

  template <class Write>
  void guarded(Write write);
  Source* source_of(const store::Database& database);
  Source* next_source();
  void walk_some(Source& source);
  void finish_source(Source& source);
  // `cause` is none for the walk itself.
  void save(const store::Entry& entry, Source& source, std::optional<store::Cause> cause);
  void keep_until_walked(Source& source, std::unique_ptr<store::Database> database);
  void close_chunk();
  void write_slice();
  void finish_big_value();

  Dataset& dataset_;
  SnapshotSink& sink_;
  std::shared_ptr<SnapshotEncoder> encoder_;
  std::optional<SlotSet> slots_;

  // Sorted by address.
  std::vector<Source> sources_;
  std::size_t next_source_ = 0;
  // Slots that have left a database before it was walked.
  std::deque<Source> parts_;
  // These are walked first, and are measured in this order too.
  std::deque<Flushed> flushed_;
  std::size_t flushed_bytes_ = 0;

  // Small keys that the file has yet to get.
  SnapshotChunk chunk_;
  // The file may be in the middle of the first.
  std::deque<BigValue> big_values_;
  bool is_inside_big_value_ = false;
  // Chunks that wait for its end.
  std::deque<SnapshotChunk> waiting_chunks_;
  store::HeldBytes in_waiting_chunks_;
  // The view of a value that has been written, while it is freed.
  std::unique_ptr<store::rdb::FrozenWriter> spent_;

  std::size_t total_keys_ = 0;
  std::size_t saved_keys_ = 0;
};

}  // namespace aerie
