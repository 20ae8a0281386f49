#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

// All that persistence knows of storage, so that tests can put in a disk that fails and loses power.
// A call that fails throws std::system_error, whose text names the file. Any thread may make any call.
namespace aerie {

class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() const = 0;
  // Fills `buffer`, unless the file ends first, and gives the number of bytes.
  virtual std::size_t read(std::uint64_t offset, std::span<char> buffer) const = 0;
  // After a failure, some of the bytes may have been written.
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  // Makes the content, though not the name, survive a power cut. After a failure what was unsynced may be
  // gone for good, whatever a later sync says.
  virtual void sync() = 0;
  // Has the system start on what sync() would do. It promises nothing.
  virtual void start_writeback() = 0;
  // Asks the system to free its cached copy of these bytes, as far as they are on the disk. It may be slow,
  // and never fails.
  virtual void drop_cache(std::uint64_t offset, std::uint64_t count) = 0;
};

// Held until it is destroyed, or the process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

class FileSystem {
 public:
  enum class Mode : std::uint8_t {
    read,
    write,   // The file must exist.
    create,  // Empties a file that exists.
  };

  virtual std::shared_ptr<File> open(const std::string& path, Mode mode) = 0;
  // Throws if it cannot tell, so that a file that is out of reach is never taken for a missing one.
  virtual bool exists(const std::string& path) = 0;
  virtual std::vector<std::string> names_in(const std::string& folder) = 0;

  virtual Clock::Wall modified(const std::string& path) = 0;
  // Makes that time now.
  virtual void touch(const std::string& path) = 0;
  // Makes the file if it is missing. Null if another process has its lock.
  virtual std::unique_ptr<FileLock> lock(const std::string& path) = 0;
  // These, like creating a file, may be undone by a power cut until the folder is synced.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // A missing file is no failure.
  virtual void remove(const std::string& path) = 0;
  virtual void make_folder(const std::string& path) = 0;
  virtual void sync_folder(const std::string& path) = 0;

 protected:
  ~FileSystem() = default;
};

// Makes slow calls away from the loop, in order. HelperThread has the contract.
class Worker {
 public:
  // `error` is empty if the job threw nothing.
  using Completion = std::function<void(const std::string& error)>;

  virtual void submit(std::function<void()> job, Completion completion) = 0;
  virtual void drain() = 0;

 protected:
  ~Worker() = default;
};

struct Disk {
  FileSystem& files;
  // Syncs the append-only file and does nothing else, so that no snapshot delays that.
  Worker& syncer;
  Worker& worker;
};

inline std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
}

inline std::string name_in_folder(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// For cleaning up after a failure, which a second one must not hide: this only logs.
void try_to_remove(FileSystem& files, const std::string& path);

// For a file that has been loaded: a second copy of the data would only crowd out other programs' files.
void drop_cache_soon(const Disk& disk, std::shared_ptr<File> file);

}  // namespace aerie
