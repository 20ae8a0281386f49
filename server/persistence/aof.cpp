#include "server/persistence/aof.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <stdexcept>
#include <utility>

#include "server/config/settings.h"
#include "server/info/info.h"
#include "server/persistence/aof_load.h"
#include "server/process/log.h"

namespace aerie {
namespace {

using std::chrono::floor;
using std::chrono::seconds;
using Mode = FileSystem::Mode;

// The parts that the manifest on the disk lists become the history of the new one. One that cannot be read is
// no reason to fail, since the data is in memory, but then its files stay.
std::vector<Manifest::Part> replaced_parts(const AofFolder& folder) try {
  const Manifest old = folder.read_manifest().value_or(Manifest());
  std::vector<Manifest::Part> parts = old.live_parts();
  parts.insert(parts.end(), old.history.begin(), old.history.end());
  return parts;
} catch (const std::runtime_error& error) {
  log::warning("The files of the old append-only file are left: {}", error.what());
  return {};
}

// On the worker.
void install(const AofFolder& folder, Manifest manifest, File* increment, std::atomic<bool>& is_listed) {
  if (increment) increment->sync();
  const std::vector<Manifest::Part> live = manifest.live_parts();
  manifest.history = replaced_parts(folder);
  std::erase_if(manifest.history, [&](const Manifest::Part& part) {
    return std::ranges::find(live, part.name, &Manifest::Part::name) != live.end();
  });
  folder.write_manifest(manifest);
  is_listed = true;
  folder.sync();
  folder.clear_history(manifest);
}

}  // namespace

Aof::Aof(const Parts& parts, Snapshots& snapshots, std::function<void()> on_error_change)
    : writer({parts.settings, parts.disk, parts.clock, parts.propagator}, snapshots,
             [this, tell = std::move(on_error_change)] {
               const bool is_in_vain =
                   rewrite_ && !writer.next_error().empty() && snapshots_.is_running(rewrite_->ticket);
               if (is_in_vain) snapshots_.abort(writer.next_error());
               tell();
             }),
      parts_(parts),
      snapshots_(snapshots),
      folder_(configured_folder()) {}

AofFolder Aof::configured_folder() const {
  const Settings& settings = parts_.settings;
  return {parts_.disk.files, settings.dir, settings.appenddirname, settings.appendfilename};
}

void Aof::lock() {
  if (lock_ && locked_dir_ == parts_.settings.dir) return configured_folder().create();
  lock_ = configured_folder().lock();
  locked_dir_ = parts_.settings.dir;
}

std::unique_ptr<Load> Aof::make_load() const {
  const AofFolder folder = configured_folder();
  const std::optional<Manifest> manifest = folder.read_manifest();
  return manifest ? std::make_unique<AofLoad>(
                        AofLoad::Parts{parts_.settings, parts_.disk, parts_.clock, parts_.propagator,
                                       parts_.dataset, parts_.engine, parts_.scripting, parts_.compression},
                        folder.paths_of(*manifest))
                  : nullptr;
}

void Aof::open() {
  folder_ = configured_folder();
  if (std::optional<Manifest> manifest = folder_.read_manifest()) return resume(std::move(*manifest));
  if (folder_.highest_sequence_on_disk() > 0)
    log::warning("{} has files but no manifest. They are left as they are, and not loaded",
                 folder_.path_of(""));
  switch_on();
  finish_rewrite();
  if (!writer.has_file()) throw std::runtime_error("the append-only file cannot be made: " + rewrite_error_);
}

void Aof::resume(Manifest manifest) {
  FileSystem& files = parts_.disk.files;
  folder_.adopt_single_file(manifest);
  // After `kill -9`, what has just been loaded may be in the system's memory alone.
  folder_.sync();
  for (const std::string& path : folder_.paths_of(manifest)) {
    const std::shared_ptr<File> file = files.open(path, Mode::read);
    file->sync();
    closed_size_ += file->size();
  }
  if (manifest.increments.empty()) {
    manifest.increments.push_back(folder_.increment(folder_.highest_sequence_on_disk() + 1));
    files.open(folder_.path_of(manifest.increments.back().name), Mode::create)->sync();
    folder_.write_manifest(manifest);
    folder_.sync();
  }
  folder_.clear_history(manifest);
  try_to_remove(files, folder_.temporary_base_path());
  last_sequence_ = manifest.highest_sequence();
  is_on_ = true;
  writer.switch_on();
  writer.use(files.open(folder_.path_of(manifest.increments.back().name), Mode::write));
  closed_size_ -= writer.file_size();
  size_after_rewrite_ = size();
}

void Aof::switch_on() {
  abandon_rewrite();
  is_on_ = true;
  consecutive_failures_ = 0;
  writer.switch_on();
  rewrite();
}

void Aof::switch_off() {
  is_on_ = false;
  writer.switch_off();
  abandon_rewrite();
}

void Aof::restart() {
  if (!is_on_) return;
  switch_off();
  switch_on();
}

void Aof::rewrite() try {
  if (!rewrite_) begin_rewrite();
} catch (const std::runtime_error& error) {
  note_result(error.what());
}

void Aof::begin_rewrite() {
  lock();
  const AofFolder folder = configured_folder();
  // Without a manifest that this process has read or written, any file may be someone's only copy.
  if (last_sequence_ == 0 || !writer.has_file())
    last_sequence_ = std::max(last_sequence_, folder.highest_sequence_on_disk());
  folder_ = folder;
  Manifest manifest{.base = folder_.base(++last_sequence_)};
  if (is_on_) manifest.increments.push_back(folder_.increment(last_sequence_));
  const Snapshots::Ticket ticket =
      snapshots_.request({.path = folder_.path_of(manifest.base->name),
                          .temporary_path = folder_.temporary_base_path(),
                          .is_aof_base = true,
                          .at_instant = [this](AuxFields& /*fields*/) { at_instant(); },
                          .at_end = [this](const SnapshotResult& result) { commit(result); }});
  rewrite_ = {ticket, std::move(manifest)};
}

void Aof::at_instant() {
  Rewrite& rewrite = rewrite_.value();
  log::notice("Rewriting the append-only file");
  rewrite.start = parts_.clock.steady();
  ++rewrites_;
  if (is_on_)
    writer.begin_next(
        parts_.disk.files.open(folder_.path_of(rewrite.manifest.increments[0].name), Mode::create));
}

void Aof::commit(const SnapshotResult& result) {
  if (!result.error.empty()) return conclude(false, result.error);
  const std::shared_ptr<File> increment = is_on_ ? writer.rely_on_next() : nullptr;
  if (is_on_ && !increment) return conclude(false, writer.next_error());
  Rewrite& rewrite = rewrite_.value();
  rewrite.base_size = result.size;
  rewrite.is_committing = true;
  const auto is_listed = std::make_shared<std::atomic<bool>>(false);
  parts_.disk.worker.submit([folder = folder_, manifest = rewrite.manifest, increment,
                             is_listed] { install(folder, manifest, increment.get(), *is_listed); },
                            [this, is_listed](const std::string& error) { conclude(*is_listed, error); });
}

void Aof::conclude(bool is_listed, const std::string& error) {
  Rewrite& rewrite = rewrite_.value();
  rewrite.is_committing = false;
  last_duration_ = floor<seconds>(parts_.clock.steady() - rewrite.start.value_or(parts_.clock.steady()));
  if (!is_listed) {
    abandon_rewrite();
  } else {
    closed_size_ = rewrite.base_size;
    rewrite_.reset();
    if (error.empty()) {
      writer.switch_to_next();
    } else if (is_on_) {
      // A power cut could bring back the old manifest, whose increment gets no more writes.
      writer.break_down(error);
    }
    size_after_rewrite_ = size();
  }
  note_result(error);
}

void Aof::note_result(const std::string& error) {
  rewrite_error_ = error;
  last_end_ = parts_.clock.steady();
  consecutive_failures_ = error.empty() ? 0 : consecutive_failures_ + 1;
  if (error.empty()) {
    log::notice("Background AOF rewrite finished successfully");
  } else {
    log::warning("Rewriting the append-only file failed: {}", error);
  }
}

void Aof::abandon_rewrite() {
  if (!rewrite_ || rewrite_->is_committing) return;
  snapshots_.cancel(rewrite_->ticket);
  writer.drop_next();
  parts_.disk.worker.submit(
      [&files = parts_.disk.files, folder = folder_, parts = rewrite_->manifest.live_parts()] {
        for (const Manifest::Part& part : parts) files.remove(folder.path_of(part.name));
      },
      {});
  rewrite_.reset();
}

void Aof::finish_rewrite() {
  if (rewrite_) snapshots_.finish(rewrite_->ticket);
  parts_.disk.worker.drain();
}

bool Aof::is_due() const {
  // Each try fills a disk that may be nearly full, so one that is only for saving room is put off for longer.
  const std::uint64_t max_doublings = writer.has_file() ? 12 : 5;
  const seconds delay(consecutive_failures_ == 0 ? 0
                                                 : 1 << std::min(consecutive_failures_ - 1, max_doublings));
  if (parts_.clock.steady() - last_end_ < delay) return false;
  if (!writer.has_file()) return true;
  const Settings& settings = parts_.settings;
  if (settings.auto_aof_rewrite_percentage == 0 || size() <= settings.auto_aof_rewrite_min_size) return false;
  const std::uint64_t growth =
      (size() - size_after_rewrite_) * 100 / std::max<std::uint64_t>(size_after_rewrite_, 1);
  return growth >= static_cast<std::uint64_t>(settings.auto_aof_rewrite_percentage);
}

void Aof::cron() {
  if (!is_on_ && !rewrite_) lock_.reset();
  if (!is_on_) return;
  writer.cron();
  if (!rewrite_ && is_due()) rewrite();
}

void Aof::make_durable() {
  parts_.disk.worker.drain();
  if (!is_on_) return;
  if (writer.has_file()) writer.flush_and_sync();
  if (writer.has_file() && writer.error().empty()) return;
  // Inside a script that has written, a snapshot would hold half of its changes.
  if (parts_.propagator.has_pending()) throw std::runtime_error("a script is running");
  rewrite();
  finish_rewrite();
  if (!writer.has_file())
    throw std::runtime_error(rewrite_error_.empty() ? "its first rewrite has not ended" : rewrite_error_);
  writer.flush_and_sync();
  if (!writer.error().empty()) throw std::runtime_error(writer.error());
}

void Aof::report(InfoFields& fields) const {
  const bool is_waiting = rewrite_ && !rewrite_->start && snapshots_.is_running();
  const bool is_running = rewrite_ && !is_waiting;
  const Clock::Steady now = parts_.clock.steady();
  fields.set("aof_enabled", is_on_);
  fields.set("aof_rewrite_in_progress", is_running);
  fields.set("aof_rewrite_scheduled", is_waiting || (is_on_ && !rewrite_ && !writer.has_file()));
  fields.set("aof_last_rewrite_time_sec", last_duration_.value_or(seconds(-1)).count());
  fields.set("aof_current_rewrite_time_sec",
             is_running ? floor<seconds>(now - rewrite_->start.value_or(now)).count() : -1);
  fields.set("aof_last_bgrewrite_status", rewrite_error_.empty() ? "ok" : "err");
  fields.set("aof_rewrites", rewrites_);
  fields.set("aof_rewrites_consecutive_failures", consecutive_failures_);
  fields.set("aof_last_write_status", writer.error().empty() ? "ok" : "err");
  if (!rewrite_error_.empty()) fields.set("aof_last_bgrewrite_error", rewrite_error_);
  if (!writer.error().empty()) fields.set("aof_last_write_error", writer.error());
  if (!is_on_) return;
  fields.set("aof_current_size", size());
  fields.set("aof_base_size", size_after_rewrite_);
  fields.set("aof_pending_rewrite", is_waiting);
  fields.set("aof_buffer_length", writer.buffered());
  fields.set("aof_pending_bio_fsync", writer.is_syncing());
  fields.set("aof_delayed_fsync", writer.delayed_syncs());
}

}  // namespace aerie
