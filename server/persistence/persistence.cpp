#include "server/persistence/persistence.h"

#include <memory>
#include <stdexcept>
#include <utility>

#include "server/persistence/rdb_load.h"
#include "server/process/log.h"

namespace aerie {
namespace {

// Clients look for the start of this text.
constexpr std::string_view snapshot_refusal =
    "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. Writes "
    "are "
    "refused until a save succeeds, as stop-writes-on-bgsave-error asks. INFO persistence and the log have "
    "the cause.";

}  // namespace

Persistence::Persistence(const PersistenceParts& parts, Config& config, Shutdown& shutdown, Info& info)
    : snapshots(parts),
      loader(parts, snapshots),
      saver(parts, snapshots, [this] { update_gate(); }),
      aof(parts, snapshots, [this] { update_gate(); }),
      parts_(parts),
      info_(info),
      unlogged_(parts),
      starts_with_aof_(parts.settings.appendonly),
      starting_folder_(parts.settings.dir) {
  parts.engine.gates.install(Gate::disk_error, [this](const Request& request) { return admit(request); });
  config.on_proposal({"appendonly", "dir"}, [this] { check_settings(); });
  config.on_change({"appendonly"}, [this] { follow_appendonly(); });
  config.on_change({"save", "stop-writes-on-bgsave-error"}, [this] { update_gate(); });
  parts.dataset.on_flushall = [this] {
    if (!loader.is_loading()) saver.note_flushall();
  };
  shutdown.add_step([this](FlagSet<ShutdownFlag> flags) { return prepare_to_stop(flags); });
  info.add(InfoSection::persistence, [this](InfoFields& fields) {
    snapshots.report(fields);
    saver.report(fields);
    aof.report(fields);
    loader.report(fields);
  });
  info.add(InfoSection::memory,
           [this](InfoFields& fields) { fields.set("mem_aof_buffer", aof.writer.buffered()); });
  info.on_reset([this] {
    saver.reset_statistics();
    aof.reset_statistics();
  });
}

void Persistence::start(std::function<void()> on_ready) {
  std::unique_ptr<Load> load = starts_with_aof_ ? aof.make_load() : nullptr;
  const bool replays = load != nullptr;
  if (!load && parts_.disk.files.exists(snapshot_path(parts_.settings))) {
    if (starts_with_aof_)
      log::notice("There is no append-only file yet, so it is made from {}", snapshot_path(parts_.settings));
    load =
        std::make_unique<RdbLoad>(parts_, snapshot_path(parts_.settings),
                                  RdbLoad::Options{.keeps_expired = parts_.settings.replicaof.has_value()});
  }
  const auto done = [this, replays, on_ready = std::move(on_ready)](const LoadResult& result) {
    // Replayed commands are no client's.
    if (replays) info_.reset();
    finish_start(result);
    on_ready();
  };
  load ? loader.start(std::move(load), Loader::Serving::nothing, done) : done({});
}

void Persistence::finish_start(const LoadResult& result) {
  if (!result.error.empty()) throw std::runtime_error(result.error);
  saver.note_loaded();
  if (starts_with_aof_) aof.open();
  unlogged_.watch(aof.is_on());
  has_started_ = true;
  if (on_started) on_started(result);
}

void Persistence::load_received(const std::string& path, Loader::Serving serving, Loader::Done done) {
  const auto before_swap = [this] {
    aof.restart();
    saver.note_flushall();
  };
  const RdbLoad::Options options{.keeps_expired = true, .before_swap = before_swap, .keeps_cache = true};
  loader.start(std::make_unique<RdbLoad>(parts_, path, options), serving, std::move(done));
}

std::string Persistence::load_now(const std::function<std::unique_ptr<Load>()>& make_load) try {
  std::unique_ptr<Load> load = make_load();
  if (!load) return "there is no such file";
  std::string error;
  loader.start(std::move(load), Loader::Serving::nothing,
               [&](const LoadResult& result) { error = result.error; });
  loader.finish();
  return error;
} catch (const std::runtime_error& error) {
  return error.what();
}

std::string Persistence::reload_snapshot(bool saves_first) {
  if (loader.is_loading()) return "data is being loaded";
  if (std::string error = saves_first ? saver.save() : ""; !error.empty()) return error;
  RdbLoad::Options options{.keeps_expired = parts_.dataset.follows_primary || aof.is_on()};
  if (!saves_first) options.before_swap = [this] { aof.restart(); };
  std::string error =
      load_now([&] { return std::make_unique<RdbLoad>(parts_, snapshot_path(parts_.settings), options); });
  if (error.empty()) saver.note_loaded();
  return error;
}

std::string Persistence::reload_aof() {
  if (loader.is_loading()) return "data is being loaded";
  if (parts_.propagator.has_pending()) return "this transaction's writes are not in the file yet";
  if (std::string error = aof.make_durable(); !error.empty()) return error;
  return load_now([&] { return aof.make_load(); });
}

void Persistence::check_settings() const {
  const Settings& settings = parts_.settings;
  if (!has_started_) {
    if (settings.appendonly == starts_with_aof_ && settings.dir == starting_folder_) return;
    throw std::runtime_error("it cannot change while the data is being loaded");
  }
  // Either folder could be the one that the next start looks in, and one of them would be out of date.
  if (aof.is_on() && settings.appendonly && settings.dir != aof.parent_folder())
    throw std::runtime_error("dir cannot change while appendonly is yes");
  if (settings.appendonly && !aof.is_on()) aof.configured_folder().create();
}

void Persistence::follow_appendonly() {
  if (!has_started_ || parts_.settings.appendonly == aof.is_on()) return;
  parts_.settings.appendonly ? aof.switch_on() : aof.switch_off();
  unlogged_.watch(aof.is_on());
}

void Persistence::cron() {
  if (!has_started_) return;
  aof.cron();
  if (!loader.is_loading()) saver.cron();
}

void Persistence::settle_replies() {
  aof.writer.error().empty() ? unlogged_.confirm() : unlogged_.replace_with(aof_refusal());
}

std::string Persistence::aof_refusal() const {
  return "MISCONF Errors writing to the AOF file: " + aof.writer.error();
}

void Persistence::update_gate() {
  parts_.engine.gates.set_for_everyone(Gate::disk_error,
                                       saver.refuses_writes() || !aof.writer.error().empty());
}

// PING fails too, so that health checks notice.
Verdict Persistence::admit(const Request& request) const {
  const bool is_refused =
      request.command.full_name == "ping" || parts_.engine.intents.is(request, CommandFlag::write);
  if (!is_refused || request.session.is_obeyed()) return {};
  return Verdict::refuse(aof.writer.error().empty() ? std::string(snapshot_refusal) : aof_refusal());
}

bool Persistence::prepare_to_stop(FlagSet<ShutdownFlag> flags) {
  // The files are all that there is of the data.
  if (!has_started_) return true;
  loader.abort("the server is shutting down");
  bool is_safe = true;
  if (const std::string error = aof.make_durable(); !error.empty()) {
    log::warning("The append-only file lacks some writes: {}", error);
    if (!flags.has(ShutdownFlag::force)) return false;
    is_safe = false;
  }
  snapshots.abort("the server is shutting down");
  if (flags.has(ShutdownFlag::save) || (!parts_.settings.save.empty() && !flags.has(ShutdownFlag::nosave)))
    is_safe &= saver.save().empty();
  aof.abandon_rewrite();
  parts_.disk.worker.drain();
  parts_.disk.syncer.drain();
  return is_safe;
}

}  // namespace aerie
