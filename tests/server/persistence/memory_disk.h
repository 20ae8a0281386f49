#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/persistence/disk.h"
#include "tests/support/random.h"

namespace aerie::test {

// A disk that knows what has been synced, and fails on demand. Its workers run only when they are told to.
class MemoryDisk final : private FileSystem {
 public:
  MemoryDisk() = default;
  // The files as a new process would find them, with no jobs and no faults.
  MemoryDisk(const MemoryDisk& other);
  MemoryDisk& operator=(const MemoryDisk&) = delete;
  ~MemoryDisk() = default;

  Disk disk() { return {*this, syncer_, worker_}; }

  // What might be left after a power cut. A file keeps what was synced, and any part of what was appended
  // since, perhaps followed by zeros. Each unsynced change of a folder is kept or lost on its own.
  MemoryDisk after_power_cut(Random& random) const;

  bool has_jobs() const { return !syncer_.jobs.empty() || !worker_.jobs.empty(); }
  void run_jobs();
  // The next job of one worker, or its completion: the loop does other things between the two.
  void run_a_little(Random& random) { (random.one_in(2) ? syncer_ : worker_).advance(); }
  void advance_syncer() { syncer_.advance(); }

  // Without folders.
  std::vector<std::string> paths() const;
  bool has(const std::string& path) const { return names_.contains(path); }
  const std::string& content(const std::string& path) const { return names_.at(path)->bytes; }
  // Synced at once.
  void put(const std::string& path, std::string_view bytes);
  void erase(const std::string& path) { names_.erase(path); }

  // Asked before each call that changes anything, as ("write", path). An errno other than 0 fails it.
  std::function<int(std::string_view call, const std::string& path)> before_change;
  // For all files together. A write past it is cut short, and fails.
  std::size_t capacity = SIZE_MAX;

 private:
  struct Node {
    std::string bytes;
    std::string synced;
    // What a failed sync has lost: no later one brings back the bytes from here on.
    std::size_t lost_from = std::string::npos;
    bool is_folder = false;
  };
  using Names = std::map<std::string, std::shared_ptr<Node>>;
  // Either path may be empty.
  struct NameChange {
    std::string removed;
    std::string added;
    std::shared_ptr<Node> node;

    void apply_to(Names& names) const;
  };
  class OpenFile;

  class Queue final : public Worker {
   public:
    struct Job {
      std::function<void()> run;
      Completion completion;
      std::string error;
    };

    void submit(std::function<void()> job, Completion completion) override;
    void drain() override;
    void advance();

    std::deque<Job> jobs;
  };

  std::shared_ptr<File> open(const std::string& path, Mode mode) override;
  bool exists(const std::string& path) override { return has(path); }
  std::vector<std::string> names_in(const std::string& folder) override;
  // Times and locks are tested on real files.
  Clock::Wall modified(const std::string& /*path*/) override { return {}; }
  void touch(const std::string& /*path*/) override {}
  std::unique_ptr<FileLock> lock(const std::string& /*path*/) override {
    return std::make_unique<FileLock>();
  }
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void make_folder(const std::string& path) override;
  void sync_folder(const std::string& path) override;

  void check(std::string_view call, const std::string& path) const;
  void change(const NameChange& change);
  std::size_t room() const;

  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_changes_;
  Queue syncer_;
  Queue worker_;
};

}  // namespace aerie::test
