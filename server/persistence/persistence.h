#pragma once

#include <functional>
#include <string>

#include "base/clock.h"
#include "server/config/config.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/engine.h"
#include "server/engine/jobs.h"
#include "server/engine/shutdown.h"
#include "server/info/info.h"
#include "server/persistence/aof.h"
#include "server/persistence/disk.h"
#include "server/persistence/loader.h"
#include "server/persistence/rdb_load.h"
#include "server/persistence/saver.h"
#include "server/persistence/snapshots.h"
#include "server/persistence/unlogged_replies.h"
#include "server/session/sessions.h"

namespace aerie {

class Scripting;

// Keeps the data on the disk. This class joins the folder's parts to the settings, the gates, INFO and
// shutting down.
//
//   snapshots  Snapshots writes RDBs one at a time, for the Saver, the AOF and replicas. A SnapshotWalk makes
//              the bytes, a SnapshotSink passes them on, and a WriteThrottle bounds what waits in between.
//   the AOF    Aof has the Manifest and rewrites, and its AofWriter appends what is propagated.
//   loading    The Loader steps an RdbLoad or an AofLoad.
//
// All of them reach files through disk.h, so that tests can fill the disk, slow it down or cut its power.
class Persistence {
 public:
  struct Parts {
    const Settings& settings;
    Disk disk;
    Clock& clock;
    Sessions& sessions;
    Propagator& propagator;
    Dataset& dataset;
    Engine& engine;
    Jobs& jobs;
    Scripting& scripting;
    ValueCompression& compression;
  };

  Persistence(const Parts& parts, Config& config, Shutdown& shutdown, Info& info);
  Persistence(const Persistence&) = delete;
  Persistence& operator=(const Persistence&) = delete;

  // Loads the AOF if it is on and there is one, and otherwise the snapshot if there is one. `on_ready`
  // follows, perhaps at once. Only a snapshot gives it fields. Whatever stops the start is a
  // std::runtime_error, from here or from a slice of the jobs.
  void start(Loader::Done on_ready);
  bool has_started() const { return has_started_; }

  // For a replica's full sync. Loads an RDB file aside, keeping expired keys, and if it is sound swaps it in
  // for all keys and functions and restarts the AOF. If not, nothing has changed. `done` is called once,
  // never from here, unless loader.cancel() comes first. Only once has_started().
  void load_received(std::shared_ptr<File> file, Loader::Serving serving, Loader::Done done);

  // For DEBUG. These block, and throw a std::runtime_error with the cause.
  void reload_snapshot(bool saves_first);
  void reload_aof();

  // Before any reply leaves.
  void before_replies() {
    snapshots.check_memory();
    aof.writer.flush();
    if (!unlogged_.empty()) settle_replies();
  }
  void cron();

  bool has_disk_error() const { return saver.has_failed() || !aof.writer.error().empty(); }
  const Disk& disk() const { return parts_.disk; }

  Snapshots snapshots;
  Loader loader;
  Saver saver;
  Aof aof;

 private:
  void finish_start();
  std::unique_ptr<Load> load_of_snapshot(const RdbLoad::Options& options) const;
  std::unique_ptr<Load> make_rdb_load(std::shared_ptr<File> file, const std::string& name,
                                      const RdbLoad::Options& options) const;
  void load_now(std::unique_ptr<Load> load);
  void check_settings();
  void follow_appendonly();
  void settle_replies();
  void note_save();
  void update_gate();
  Verdict admit(const Request& request) const;
  std::string aof_refusal() const;
  bool prepare_to_stop(ShutdownFlag flags);

  Parts parts_;
  Info& info_;
  UnloggedReplies unlogged_;
  bool has_started_ = false;
  // What the start goes by.
  bool starts_with_aof_;
  std::string starting_folder_;
};

}  // namespace aerie
