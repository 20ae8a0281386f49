#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/engine.h"
#include "server/persistence/aof_folder.h"
#include "server/persistence/aof_writer.h"
#include "server/persistence/disk.h"
#include "server/persistence/load.h"
#include "server/persistence/snapshots.h"

namespace aerie {

class ValueCompression;
class Scripting;

// The append-only file as a whole: its parts, their rewriting, and switching it on and off.
//
// A rewrite makes a new base and a new increment beside the old files, and then replaces the manifest in one
// step. Switching on, and mending a file whose sync failed, are rewrites with no old increment to append to.
class Aof {
 public:
  struct Parts {
    const Settings& settings;
    Disk disk;
    Clock& clock;
    Propagator& propagator;
    Dataset& dataset;
    Engine& engine;
    Scripting& scripting;
    ValueCompression& compression;
  };

  // `on_error_change` is called when the writer's error() may have changed.
  Aof(const Parts& parts, Snapshots& snapshots, std::function<void()> on_error_change);

  // Keeps other servers off the files, for as long as it is on or rewriting. Throws a std::runtime_error if
  // one is using them.
  void lock();
  // What replays the files, or null if there is no AOF. Throws if its list or a part cannot be read.
  std::unique_ptr<Load> make_load() const;
  // At the start, once the data is loaded: appends to the AOF that it came from, or makes one. Blocks, and
  // throws.
  void open();

  // Until the rewrite that this starts has ended, the files are those of before and writes are not in them.
  void switch_on();
  void switch_off();
  // For when the data is about to be replaced otherwise than by commands. Does nothing while it is off.
  void restart();

  // Asks for a rewrite, also while the AOF is off, unless one is on its way.
  void rewrite();
  // Calls a rewrite off, unless it is all but done, and removes its files.
  void abandon_rewrite();
  void cron();
  // Blocks until all writes would survive a power cut. Throws a std::runtime_error if they cannot.
  void make_durable();

  // Where the settings say that its files go.
  AofFolder configured_folder() const;
  bool is_on() const { return is_on_; }
  // Running or waiting for its turn.
  bool is_rewriting() const { return rewrite_.has_value(); }
  // The `dir` that it is in, while it is on or rewriting.
  const std::string& parent_folder() const { return folder_.parent(); }
  void report(InfoFields& fields) const;
  void reset_statistics() {
    rewrites_ = 0;
    writer.reset_statistics();
  }

  AofWriter writer;

 private:
  struct Rewrite {
    Snapshots::Ticket ticket{};
    Manifest manifest;
    std::optional<Clock::Steady> start;
    std::uint64_t base_size = 0;
    // The worker is replacing the manifest, which cannot be called off.
    bool is_committing = false;
  };

  void resume(Manifest manifest);
  void begin_rewrite();
  void at_instant();
  void commit(const SnapshotResult& result);
  void conclude(bool is_listed, const std::string& error);
  void note_result(const std::string& error);
  void finish_rewrite();
  bool is_due() const;
  std::uint64_t size() const { return closed_size_ + writer.file_size(); }

  Parts parts_;
  Snapshots& snapshots_;
  AofFolder folder_;
  std::unique_ptr<FileLock> lock_;
  std::string locked_dir_;
  bool is_on_ = false;
  std::optional<Rewrite> rewrite_;
  // No number is used twice, since the worker may still be removing the files of a failed rewrite.
  std::int64_t last_sequence_ = 0;
  // Of the parts before the one that is appended to.
  std::uint64_t closed_size_ = 0;
  std::uint64_t size_after_rewrite_ = 0;

  std::string rewrite_error_;
  Clock::Steady last_end_;
  std::optional<std::chrono::seconds> last_duration_;
  std::uint64_t rewrites_ = 0;
  std::uint64_t consecutive_failures_ = 0;
};

}  // namespace aerie
