#include "server/persistence/aof_folder.h"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "base/units.h"
#include "server/process/log.h"

namespace aerie {
namespace {

constexpr ByteCount largest_manifest = 16 * mebibyte;

}  // namespace

AofFolder::AofFolder(FileSystem& files, const std::string& parent, const std::string& folder_name,
                     std::string file_name)
    : files_(&files), parent_(parent), path_(parent + '/' + folder_name), file_name_(std::move(file_name)) {}

Manifest::Part AofFolder::base(std::int64_t sequence) const {
  return {fmt::format("{}.{}.base.rdb", file_name_, sequence), sequence};
}

Manifest::Part AofFolder::increment(std::int64_t sequence) const {
  return {fmt::format("{}.{}.incr.aof", file_name_, sequence), sequence};
}

std::optional<Manifest> AofFolder::read_manifest() const {
  if (!files_->exists(manifest_path())) {
    if (!files_->exists(single_file_path())) return std::nullopt;
    return Manifest{.base = Manifest::Part{file_name_, 1}};
  }
  const std::shared_ptr<File> file = files_->open(manifest_path(), FileSystem::Mode::read);
  try {
    if (file->size() > largest_manifest) throw std::runtime_error("it is larger than 16 MB");
    std::string text(file->size(), '\0');
    text.resize(file->read(0, text));
    return Manifest::parse(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(manifest_path() + ": " + error.what());
  }
}

// The manifest is written before the file is moved, so a crash may have come between the two.
bool AofFolder::is_single_file(const Manifest& manifest) const {
  return manifest.base && manifest.base->name == file_name_ && !files_->exists(path_of(file_name_)) &&
         files_->exists(single_file_path());
}

std::vector<std::string> AofFolder::paths_of(const Manifest& manifest) const {
  std::vector<std::string> paths;
  for (const Manifest::Part& part : manifest.live_parts()) paths.push_back(path_of(part.name));
  if (is_single_file(manifest)) paths.front() = single_file_path();
  return paths;
}

std::int64_t AofFolder::highest_sequence_on_disk() const {
  std::int64_t highest = 0;
  if (!files_->exists(path_)) return highest;
  for (const std::string& name : files_->names_in(path_)) {
    if (!name.starts_with(file_name_ + '.')) continue;
    const std::string_view rest = std::string_view(name).substr(file_name_.size() + 1);
    highest = std::max(highest, Manifest::to_sequence(rest.substr(0, rest.find('.'))).value_or(0));
  }
  return highest;
}

void AofFolder::create() const { files_->make_folder(path_); }

std::unique_ptr<FileLock> AofFolder::lock() const {
  create();
  const std::string path = path_of(file_name_ + ".lock");
  std::unique_ptr<FileLock> lock = files_->lock(path);
  if (!lock) {
    throw std::runtime_error(
        fmt::format("another running server is using this append-only file, and has locked {}. "
                    "Give each server its own dir, appenddirname or appendfilename",
                    path));
  }
  return lock;
}

Clock::Wall AofFolder::modified(const Manifest& manifest) const {
  Clock::Wall latest = files_->exists(manifest_path()) ? files_->modified(manifest_path()) : Clock::Wall();
  for (const std::string& path : paths_of(manifest)) latest = std::max(latest, files_->modified(path));
  return latest;
}

void AofFolder::write_manifest(const Manifest& manifest) const {
  const std::string temporary = path_of("temp-" + file_name_ + ".manifest");
  try {
    const std::shared_ptr<File> file = files_->open(temporary, FileSystem::Mode::create);
    file->write(0, manifest.text());
    file->sync();
    // The files that it lists, and the folder itself, must not get lost while it stays.
    sync();
    files_->sync_folder(parent_);
    files_->rename(temporary, manifest_path());
  } catch (...) {
    try_to_remove(*files_, temporary);
    throw;
  }
}

void AofFolder::sync() const { files_->sync_folder(path_); }

void AofFolder::adopt_single_file(const Manifest& manifest) const {
  if (!is_single_file(manifest)) return;
  create();
  write_manifest(manifest);
  sync();
  files_->rename(single_file_path(), path_of(file_name_));
  sync();
  files_->sync_folder(parent_);
  log::notice("Moved {} into {}", single_file_path(), path_);
}

void AofFolder::clear_history(Manifest manifest) const try {
  if (manifest.history.empty()) return;
  for (const Manifest::Part& part : std::exchange(manifest.history, {})) files_->remove(path_of(part.name));
  write_manifest(manifest);
} catch (const std::system_error& error) {
  log::warning("Could not clear away the replaced parts of the append-only file: {}", error.what());
}

}  // namespace aerie
