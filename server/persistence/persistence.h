#pragma once

#include <functional>
#include <string>

#include "server/config/config.h"
#include "server/engine/shutdown.h"
#include "server/info/info.h"
#include "server/persistence/aof.h"
#include "server/persistence/loader.h"
#include "server/persistence/saver.h"
#include "server/persistence/snapshots.h"
#include "server/persistence/unlogged_replies.h"

namespace aerie {

// Keeps the data on the disk: joins this folder's parts to the settings, the gates, INFO and shutting down.
class Persistence {
 public:
  Persistence(const PersistenceParts& parts, Config& config, Shutdown& shutdown, Info& info);
  Persistence(const Persistence&) = delete;
  Persistence& operator=(const Persistence&) = delete;

  // Loads the AOF if it is on and there is one, and otherwise the snapshot if there is one. `on_ready`
  // follows, perhaps at once. Whatever stops the start is a std::runtime_error, from here or from a slice of
  // the jobs.
  void start(std::function<void()> on_ready);
  // Called just before `on_ready`, whether there was a file or not. Only a snapshot gives fields.
  std::function<void(const LoadResult&)> on_started;
  bool has_started() const { return has_started_; }

  // For a replica's full sync. Loads an RDB file aside, keeping expired keys, and if it is sound swaps it in
  // for all keys and functions and restarts the AOF. If not, nothing has changed. `done` is called once,
  // never from here, unless loader.cancel() comes first. The file is left where it is, and may be renamed or
  // removed as soon as this returns. Throws a std::system_error if it cannot be opened. Only once
  // has_started().
  void load_received(const std::string& path, Loader::Serving serving, Loader::Done done);

  // For DEBUG. These block, and give the error if there is one.
  std::string reload_snapshot(bool saves_first);
  std::string reload_aof();

  // Before any reply leaves.
  void before_replies() {
    snapshots.check_memory();
    aof.writer.flush();
    if (!unlogged_.empty()) settle_replies();
  }
  void cron();

  const Disk& disk() const { return parts_.disk; }

  Snapshots snapshots;
  Loader loader;
  Saver saver;
  Aof aof;

 private:
  void finish_start(const LoadResult& result);
  std::string load_now(const std::function<std::unique_ptr<Load>()>& make_load);
  void check_settings() const;
  void follow_appendonly();
  void settle_replies();
  void update_gate();
  Verdict admit(const Request& request) const;
  std::string aof_refusal() const;
  bool prepare_to_stop(FlagSet<ShutdownFlag> flags);

  PersistenceParts parts_;
  Info& info_;
  UnloggedReplies unlogged_;
  bool has_started_ = false;
  // What the start goes by.
  bool starts_with_aof_;
  std::string starting_folder_;
};

}  // namespace aerie
