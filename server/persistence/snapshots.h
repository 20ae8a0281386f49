#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/slots.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/engine/engine.h"
#include "server/engine/jobs.h"
#include "server/persistence/disk.h"
#include "server/session/sessions.h"
#include "store/rdb/format.h"

namespace aerie {

class Scripting;

class InfoFields;
class SnapshotEncoder;
class SnapshotSink;

// An RDB file's fields that belong to no key, such as `repl-id`.
using AuxFields = std::map<std::string, std::string, std::less<>>;

struct SnapshotResult {
  // Empty if the file is whole, synced and under its name.
  std::string error;
  std::uint64_t size = 0;
};

// Where `dir` and `dbfilename` say that the snapshot is.
std::string snapshot_path(const Settings& settings);

struct SnapshotRequest {
  // If there is one, no file is made.
  std::shared_ptr<SnapshotSink> pipe;
  // For a pipe. With these two it gets the keys of some slots, in another form than RDB.
  std::optional<SlotSet> slots;
  std::shared_ptr<SnapshotEncoder> encoder;
  // Empty: snapshot_path(), as of the instant.
  std::string path;
  // Empty: `temp-<pid>.rdb` in the same folder.
  std::string temporary_path;
  bool is_aof_base = false;
  // The file is about to be read, so it stays in the page cache.
  bool keeps_cache = false;
  // Asked at the instant.
  std::function<store::rdb::Format(store::rdb::Needs)> format = store::rdb::oldest_format;
  // Called at the instant: all that has been propagated is in the file, and nothing that will be. It may add
  // fields, and throws to fail the snapshot.
  std::function<void(AuxFields&)> at_instant;
  // Called once, unless the request is cancelled. That is between commands, or inside one that calls
  // finish().
  std::function<void(const SnapshotResult&)> at_end;
};

// Writes RDB files without forking or pausing: one at a time, in the order they were asked for.
class Snapshots final : private Job {
 public:
  struct Parts {
    const Settings& settings;
    Disk disk;
    Clock& clock;
    Sessions& sessions;
    Dataset& dataset;
    Engine& engine;
    Jobs& jobs;
    Scripting& scripting;
  };

  // Never Ticket{}.
  enum class Ticket : std::uint64_t {};

  explicit Snapshots(const Parts& parts);
  Snapshots(const Snapshots&) = delete;
  Snapshots& operator=(const Snapshots&) = delete;
  ~Snapshots();

  // Calls nothing back yet. With none ahead of it, its instant is at the end of this turn of the loop.
  Ticket request(SnapshotRequest request);
  // Makes now the instant of the next request, if none is running. Not inside a transaction or a script.
  void start_next();
  // No callback follows, and no temporary file stays. A file that was already complete may still get its
  // name. A ticket that has ended is ignored.
  void cancel(Ticket ticket);
  // Makes the running one fail, unless its file is already complete.
  void abort(const std::string& cause);
  // Blocks until this request has ended, which takes the running one's end too. Not while held.
  void finish(Ticket ticket);
  // While data is being loaded aside none starts, since that data's marks would go stale.
  void hold(bool held);

  // At the end of each turn: slows writers if old versions take too much memory, or lets them go on.
  void check_memory() {
    if (running_) check_memory_of_running();
  }

  bool is_idle() const { return !running_ && waiting_.empty(); }
  bool is_running() const { return running_ != nullptr; }
  bool is_running(Ticket ticket) const;
  // Whether the running one goes to sockets, which finish() would have to cut off.
  bool is_sending() const;
  bool is_slowing_writes() const;
  // Whether one is running that has not been cancelled, for the AOF or not.
  bool is_writing(bool aof_base) const;
  // The part of what it holds that is not in the heap.
  std::size_t buffered_old_versions() const;
  void report(InfoFields& fields) const;

  // Has `add` called at the instant of every snapshot but the AOF's, before the request's own callback.
  void add_fields(std::function<void(AuxFields&)> add) { field_sources_.push_back(std::move(add)); }

 private:
  struct Order {
    Ticket ticket;
    SnapshotRequest request;
  };
  struct Running;

  bool may_start() const { return !running_ && !waiting_.empty() && !is_held_; }
  std::string_view activity() const override { return "making a snapshot"; }
  bool has_work() override { return may_start() || (running_ && is_resting_); }
  bool is_ahead_of_pace();
  bool step() override;
  void start(Running& running);
  void check_memory_of_running();
  void conclude();
  Parts parts_;
  std::vector<std::function<void(AuxFields&)>> field_sources_;
  std::deque<Order> waiting_;
  std::unique_ptr<Running> running_;
  std::uint64_t last_ticket_ = 0;
  bool is_held_ = false;
  // For `rdb-key-save-delay`.
  bool is_resting_ = false;
  std::size_t last_rdb_growth_ = 0;
  std::size_t last_aof_growth_ = 0;
};

}  // namespace aerie
