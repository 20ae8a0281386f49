#pragma once

#include <string>

#include "server/persistence/disk.h"
#include "server/process/helper_thread.h"

namespace aerie {

// The operating system's files, and two threads for them.
class SystemDisk final : private FileSystem {
 public:
  explicit SystemDisk(eventloop::EventLoop& loop)
      : syncer_(loop, "aerie-aof-sync"), worker_(loop, "aerie-files") {}

  Disk disk() { return {*this, syncer_, worker_}; }

 private:
  class Thread final : public Worker {
   public:
    Thread(eventloop::EventLoop& loop, const std::string& name) : thread_(loop, name) {}
    void submit(std::function<void()> job, Completion completion) override;
    void drain() override { thread_.drain(); }

   private:
    HelperThread thread_;
  };

  std::shared_ptr<File> open(const std::string& path, Mode mode) override;
  bool exists(const std::string& path) override;
  std::vector<std::string> names_in(const std::string& folder) override;
  Clock::Wall modified(const std::string& path) override;
  void touch(const std::string& path) override;
  std::unique_ptr<FileLock> lock(const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void make_folder(const std::string& path) override;
  void sync_folder(const std::string& path) override;

  Thread syncer_;
  Thread worker_;
};

}  // namespace aerie
