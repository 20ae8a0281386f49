#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/persistence/disk.h"
#include "server/persistence/manifest.h"

namespace aerie {

// The folder of an AOF, and the names in it. A copy may go to another thread.
class AofFolder {
 public:
  // `parent` is the setting `dir`.
  AofFolder(FileSystem& files, const std::string& parent, const std::string& folder_name,
            std::string file_name);

  const std::string& parent() const { return parent_; }
  std::string path_of(std::string_view name) const { return path_ + '/' + std::string(name); }
  Manifest::Part base(std::int64_t sequence) const;
  Manifest::Part increment(std::int64_t sequence) const;
  std::string manifest_path() const { return path_of(file_name_ + ".manifest"); }
  std::string temporary_base_path() const { return path_of("temp-" + file_name_ + ".base"); }

  // Nothing if there is no AOF. A single file of Redis 6 or older counts as a base.
  std::optional<Manifest> read_manifest() const;
  // The files to replay, in order.
  std::vector<std::string> paths_of(const Manifest& manifest) const;
  // The highest number among the files, listed or not. Zero if there are none.
  std::int64_t highest_sequence_on_disk() const;

  // When any of its files was last written.
  Clock::Wall modified(const Manifest& manifest) const;
  // Has it count as no older than a snapshot that this server has just saved.
  void touch() const { files_->touch(manifest_path()); }

  void create() const;
  // Creates the folder too. Throws a std::runtime_error if another server has the lock.
  std::unique_ptr<FileLock> lock() const;
  // Replaces the manifest in one step, which a power cut can undo until sync().
  void write_manifest(const Manifest& manifest) const;
  void sync() const;
  // Moves a single file of Redis 6 or older into the folder, if that is what the manifest stands for.
  void adopt_single_file(const Manifest& manifest) const;
  // Removes the history's files and then their lines. A failure is only logged.
  void clear_history(Manifest manifest) const;

 private:
  std::string single_file_path() const { return parent_ + '/' + file_name_; }
  bool is_single_file(const Manifest& manifest) const;

  FileSystem* files_;
  std::string parent_;
  std::string path_;
  std::string file_name_;
};

}  // namespace aerie
