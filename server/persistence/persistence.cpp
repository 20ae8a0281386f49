#include "server/persistence/persistence.h"

#include <memory>
#include <stdexcept>
#include <utility>

#include "server/persistence/data_source.h"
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

Persistence::Persistence(const Parts& parts, Config& config, Shutdown& shutdown, Info& info)
    : snapshots({parts.settings, parts.disk, parts.clock, parts.sessions, parts.dataset, parts.engine,
                 parts.jobs, parts.scripting}),
      loader({parts.settings, parts.clock, parts.dataset, parts.engine, parts.jobs, parts.compression},
             snapshots),
      saver({parts.settings, parts.clock, parts.dataset}, snapshots, [this] { note_save(); }),
      aof({parts.settings, parts.disk, parts.clock, parts.propagator, parts.dataset, parts.engine,
           parts.scripting, parts.compression},
          snapshots, [this] { update_gate(); }),
      parts_(parts),
      info_(info),
      unlogged_({parts.sessions, parts.propagator, parts.dataset, parts.engine}),
      starts_with_aof_(parts.settings.appendonly),
      starting_folder_(parts.settings.dir) {
  parts.engine.gates.install(Gate::disk_error, [this](const Request& request) { return admit(request); });
  config.on_proposal({"appendonly", "dir"}, [this] { check_settings(); });
  config.on_change({"appendonly"}, [this] { follow_appendonly(); });
  config.on_change({"save", "stop-writes-on-bgsave-error"}, [this] { update_gate(); });
  parts.dataset.on_flushall([this] {
    if (!loader.is_loading()) saver.note_flushall();
  });
  shutdown.add_step([this](ShutdownFlag flags) { return prepare_to_stop(flags); });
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

void Persistence::start(Loader::Done on_ready) {
  if (starts_with_aof_) aof.lock();
  const auto source = DataSource::choose(parts_.settings, parts_.disk.files, aof.configured_folder());
  const auto done = [this, source, on_ready = std::move(on_ready)](const LoadResult& result) {
    if (!result.error.empty()) throw std::runtime_error(result.error);
    if (source) source->log_loaded(parts_.dataset, parts_.clock.wall());
    // Replayed commands are no client's.
    if (source && source->is_aof) info_.reset();
    finish_start();
    on_ready(result);
  };
  if (!source) return done({});
  loader.start(
      source->is_aof ? aof.make_load() : load_of_snapshot({.keeps_expired = parts_.dataset.follows_primary}),
      Loader::Serving::nothing, done);
}

std::unique_ptr<Load> Persistence::load_of_snapshot(const RdbLoad::Options& options) const {
  const std::string path = snapshot_path(parts_.settings);
  return make_rdb_load(parts_.disk.files.open(path, FileSystem::Mode::read), path, options);
}

std::unique_ptr<Load> Persistence::make_rdb_load(std::shared_ptr<File> file, const std::string& name,
                                                 const RdbLoad::Options& options) const {
  return std::make_unique<RdbLoad>(RdbLoad::Parts{parts_.settings, parts_.disk, parts_.clock, parts_.dataset,
                                                  parts_.scripting, parts_.compression},
                                   std::move(file), name, options);
}

void Persistence::finish_start() {
  saver.note_loaded();
  if (starts_with_aof_) aof.open();
  unlogged_.watch(aof.is_on());
  has_started_ = true;
}

void Persistence::load_received(std::shared_ptr<File> file, Loader::Serving serving, Loader::Done done) {
  const auto before_swap = [this] {
    aof.restart();
    saver.note_flushall();
  };
  const RdbLoad::Options options{.keeps_expired = true, .before_swap = before_swap, .keeps_cache = true};
  loader.start(make_rdb_load(std::move(file), "the primary's snapshot", options), serving, std::move(done));
}

void Persistence::load_now(std::unique_ptr<Load> load) {
  if (!load) throw std::runtime_error("there is no such file");
  std::string error;
  loader.start(std::move(load), Loader::Serving::nothing,
               [&](const LoadResult& result) { error = result.error; });
  loader.finish();
  if (!error.empty()) throw std::runtime_error(error);
}

void Persistence::reload_snapshot(bool saves_first) {
  if (loader.is_loading()) throw std::runtime_error("data is being loaded");
  if (saves_first) saver.save();
  RdbLoad::Options options{.keeps_expired = parts_.dataset.follows_primary || aof.is_on()};
  if (!saves_first) options.before_swap = [this] { aof.restart(); };
  load_now(load_of_snapshot(options));
  saver.note_loaded();
}

void Persistence::reload_aof() {
  if (loader.is_loading()) throw std::runtime_error("data is being loaded");
  if (parts_.propagator.has_pending())
    throw std::runtime_error("this transaction's writes are not in the file yet");
  aof.make_durable();
  load_now(aof.make_load());
}

void Persistence::check_settings() {
  const Settings& settings = parts_.settings;
  if (!has_started_) {
    if (settings.appendonly == starts_with_aof_ && settings.dir == starting_folder_) return;
    throw std::runtime_error("it cannot change while the data is being loaded");
  }
  // Either folder could be the one that the next start looks in, and one of them would be out of date.
  if (aof.is_on() && settings.appendonly && settings.dir != aof.parent_folder())
    throw std::runtime_error("dir cannot change while appendonly is yes");
  if (settings.appendonly && !aof.is_on()) aof.lock();
}

void Persistence::follow_appendonly() {
  if (!has_started_ || parts_.settings.appendonly == aof.is_on()) return;
  if (parts_.settings.appendonly) {
    aof.switch_on();
  } else {
    aof.switch_off();
  }
  unlogged_.watch(aof.is_on());
}

void Persistence::cron() {
  if (!has_started_) return;
  aof.cron();
  if (!loader.is_loading()) saver.cron();
}

void Persistence::settle_replies() {
  if (aof.writer.error().empty()) {
    unlogged_.confirm();
  } else {
    unlogged_.replace_with(aof_refusal());
  }
}

std::string Persistence::aof_refusal() const {
  return "MISCONF Errors writing to the AOF file: " + aof.writer.error();
}

void Persistence::note_save() {
  update_gate();
  if (saver.has_failed() || !aof.writer.has_file()) return;
  // Or the next start would warn of a snapshot that holds nothing new.
  parts_.disk.worker.submit([folder = aof.configured_folder()] { folder.touch(); },
                            [](const std::string& /*error*/) {});
}

void Persistence::update_gate() {
  parts_.engine.gates.set_for_everyone(Gate::disk_error,
                                       saver.refuses_writes() || !aof.writer.error().empty());
}

// PING fails too, so that health checks notice.
Verdict Persistence::admit(const Request& request) const {
  const bool is_refused = request.command.full_name == "ping" || request.is(CommandFlag::write);
  if (!is_refused || request.session.is_from_primary_or_aof()) return {};
  return Verdict::refuse(aof.writer.error().empty() ? std::string(snapshot_refusal) : aof_refusal());
}

bool Persistence::prepare_to_stop(ShutdownFlag flags) {
  // The files are all that there is of the data.
  if (!has_started_) return true;
  loader.abort("the server is shutting down");
  bool is_safe = true;
  try {
    aof.make_durable();
  } catch (const std::runtime_error& error) {
    log::warning("The append-only file lacks some writes: {}", error.what());
    if (!has(flags, ShutdownFlag::force)) return false;
    is_safe = false;
  }
  snapshots.abort("the server is shutting down");
  try {
    if (has(flags, ShutdownFlag::save) ||
        (!parts_.settings.save.empty() && !has(flags, ShutdownFlag::nosave)))
      saver.save();
  } catch (const std::runtime_error&) {
    is_safe = false;  // The saver has logged the cause.
  }
  aof.abandon_rewrite();
  parts_.disk.worker.drain();
  parts_.disk.syncer.drain();
  return is_safe;
}

}  // namespace aerie
