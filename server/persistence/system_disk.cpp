#include "server/persistence/system_disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "eventloop/file_descriptor.h"

namespace aerie {
namespace {

// Makes a system call, again if a signal interrupts it. The error `harmless` gives -1.
template <class Call>
auto attempt(const char* verb, const std::string& path, Call call, int harmless = 0) {
  while (true) {
    const auto result = call();
    const int error = errno;
    if (result >= 0 || (harmless != 0 && error == harmless)) return result;
    if (error != EINTR)
      throw std::system_error(error, std::generic_category(), std::string("cannot ") + verb + " " + path);
  }
}

class SystemFile final : public File {
 public:
  SystemFile(const std::string& path, int flags)
      : name_(name_in_folder(path)),
        descriptor_(attempt("open", path, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0644); })) {}

  std::uint64_t size() const override {
    struct stat status {};
    attempt("measure", name_, [&] { return fstat(descriptor_.get(), &status); });
    return static_cast<std::uint64_t>(status.st_size);
  }

  std::size_t read(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t done = 0;
    while (done < buffer.size()) {
      const ssize_t count = attempt("read", name_, [&] {
        return pread(descriptor_.get(), buffer.data() + done, buffer.size() - done,
                     static_cast<off_t>(offset + done));
      });
      if (count == 0) break;
      done += static_cast<std::size_t>(count);
    }
    return done;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    for (std::size_t done = 0; done < bytes.size();) {
      done += static_cast<std::size_t>(attempt("write", name_, [&] {
        return pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                      static_cast<off_t>(offset + done));
      }));
    }
  }

  void truncate(std::uint64_t size) override {
    attempt("truncate", name_, [&] { return ftruncate(descriptor_.get(), static_cast<off_t>(size)); });
  }
  void sync() override {
    attempt("sync", name_, [&] { return fdatasync(descriptor_.get()); });
  }
  // Since it does not wait, it takes no error away from the next sync.
  void start_writeback() override { sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE); }
  void drop_cache(std::uint64_t offset, std::uint64_t count) override {
    // To the system, 0 means all the rest.
    if (count == 0) return;
    posix_fadvise(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(count),
                  POSIX_FADV_DONTNEED);
  }

 private:
  std::string name_;
  eventloop::FileDescriptor descriptor_;
};

struct SystemLock final : FileLock {
  eventloop::FileDescriptor descriptor;
};

std::string text_of(const std::exception_ptr& error) try {
  if (error) std::rethrow_exception(error);
  return {};
} catch (const std::exception& failure) {
  return failure.what();
}

}  // namespace

void SystemDisk::Thread::submit(std::function<void()> job, Completion completion) {
  if (!completion) return thread_.submit(std::move(job));
  thread_.submit(std::move(job), [completion = std::move(completion)](const std::exception_ptr& error) {
    completion(text_of(error));
  });
}

std::shared_ptr<File> SystemDisk::open(const std::string& path, Mode mode) {
  const int flags = mode == Mode::read ? O_RDONLY : O_RDWR | (mode == Mode::create ? O_CREAT | O_TRUNC : 0);
  return std::make_shared<SystemFile>(path, flags);
}

// A link to nowhere exists: the volume that it leads to may be missing.
bool SystemDisk::exists(const std::string& path) {
  struct stat status {};
  return attempt(
             "look for", path, [&] { return lstat(path.c_str(), &status); }, ENOENT) == 0;
}

std::vector<std::string> SystemDisk::names_in(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return names;
}

Clock::Wall SystemDisk::modified(const std::string& path) {
  struct stat status {};
  attempt("look at", path, [&] { return stat(path.c_str(), &status); });
  return Clock::Wall(std::chrono::seconds(status.st_mtim.tv_sec) +
                     std::chrono::nanoseconds(status.st_mtim.tv_nsec));
}

void SystemDisk::touch(const std::string& path) {
  attempt("touch", path, [&] { return utimensat(AT_FDCWD, path.c_str(), nullptr, 0); });
}

std::unique_ptr<FileLock> SystemDisk::lock(const std::string& path) {
  auto lock = std::make_unique<SystemLock>();
  // NFS locks only what is open for writing.
  lock->descriptor.reset(
      attempt("open", path, [&] { return ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644); }));
  const int result = attempt(
      "lock", path, [&] { return flock(lock->descriptor.get(), LOCK_EX | LOCK_NB); }, EWOULDBLOCK);
  return result == 0 ? std::move(lock) : nullptr;
}

void SystemDisk::rename(const std::string& from, const std::string& to) {
  attempt("rename a file to", to, [&] { return std::rename(from.c_str(), to.c_str()); });
}

void SystemDisk::remove(const std::string& path) {
  attempt(
      "remove", path, [&] { return unlink(path.c_str()); }, ENOENT);
}

void SystemDisk::make_folder(const std::string& path) {
  attempt(
      "make the folder", path, [&] { return mkdir(path.c_str(), 0755); }, EEXIST);
  // What was there already may be a plain file, or somebody else's.
  attempt("use the folder", path, [&] { return access((path + '/').c_str(), W_OK); });
}

void SystemDisk::sync_folder(const std::string& path) {
  const eventloop::FileDescriptor folder(
      attempt("open", path, [&] { return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); }));
  // Some network file systems have no such operation, and need none.
  attempt(
      "sync", path, [&] { return fsync(folder.get()); }, EINVAL);
}

}  // namespace aerie
