#include "tests/server/persistence/memory_disk.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace aerie::test {
namespace {

[[noreturn]] void fail_with(int error, std::string_view call, const std::string& path) {
  throw std::system_error(error, std::generic_category(), "cannot " + std::string(call) + " " + path);
}

std::string survivor(const std::string& synced, const std::string& written, Random& random) {
  if (!written.starts_with(synced)) return random.one_in(2) ? synced : written;
  std::string left = written.substr(0, synced.size() + random.below(written.size() - synced.size() + 1));
  if (random.one_in(3)) return synced;
  if (random.one_in(3)) left.resize(written.size());
  return left;
}

}  // namespace

class MemoryDisk::OpenFile final : public File {
 public:
  OpenFile(MemoryDisk& disk, std::string path)
      : disk_(disk), path_(std::move(path)), node_(disk.names_.at(path_)) {}

  std::uint64_t size() const override { return node_->bytes.size(); }
  std::size_t read(std::uint64_t offset, std::span<char> room) const override {
    return offset >= size() ? 0 : node_->bytes.copy(room.data(), room.size(), offset);
  }
  void write(std::uint64_t offset, std::string_view bytes) override {
    disk_.check("write", path_);
    const std::string_view fitting = bytes.substr(0, disk_.room());
    node_->bytes.resize(std::max(size(), offset + fitting.size()));
    node_->bytes.replace(offset, fitting.size(), fitting);
    if (fitting.size() < bytes.size()) fail_with(ENOSPC, "write", path_);
  }
  void truncate(std::uint64_t size) override {
    disk_.check("truncate", path_);
    node_->bytes.resize(size);
  }
  void sync() override {
    try {
      disk_.check("sync", path_);
    } catch (const std::system_error&) {
      node_->lost_from = std::min(node_->lost_from, node_->synced.size());
      throw;
    }
    node_->synced = node_->bytes.substr(0, node_->lost_from);
  }
  void start_writeback() override {}
  void drop_cache(std::uint64_t /*offset*/, std::uint64_t /*count*/) override {}

 private:
  MemoryDisk& disk_;
  std::string path_;
  std::shared_ptr<Node> node_;
};

MemoryDisk::MemoryDisk(const MemoryDisk& other) {
  std::map<const Node*, std::shared_ptr<Node>> copies;
  const auto copy_of = [&](const std::shared_ptr<Node>& node) {
    std::shared_ptr<Node>& copy = copies[node.get()];
    if (!copy && node) copy = std::make_shared<Node>(*node);
    return copy;
  };
  for (const auto& [path, node] : other.names_) names_[path] = copy_of(node);
  for (const auto& [path, node] : other.synced_names_) synced_names_[path] = copy_of(node);
  for (const NameChange& one : other.unsynced_changes_)
    unsynced_changes_.push_back({one.removed, one.added, copy_of(one.node)});
}

MemoryDisk MemoryDisk::after_power_cut(Random& random) const {
  Names names = synced_names_;
  for (const NameChange& one : unsynced_changes_) {
    if (random.one_in(2)) one.apply_to(names);
  }
  MemoryDisk left;
  for (const auto& [path, node] : names) {
    const bool has_lost_its_folder = has(folder_of(path)) && !names.contains(folder_of(path));
    if (has_lost_its_folder) continue;
    const std::string bytes = survivor(node->synced, node->bytes.substr(0, node->lost_from), random);
    left.names_[path] =
        std::make_shared<Node>(Node{.bytes = bytes, .synced = bytes, .is_folder = node->is_folder});
  }
  left.synced_names_ = left.names_;
  return left;
}

void MemoryDisk::NameChange::apply_to(Names& names) const {
  names.erase(removed);
  if (!added.empty()) names[added] = node;
}

void MemoryDisk::Queue::submit(std::function<void()> job, Completion completion) {
  jobs.push_back({std::move(job), std::move(completion)});
}

void MemoryDisk::Queue::advance() {
  if (jobs.empty()) return;
  if (jobs.front().run) {
    try {
      std::exchange(jobs.front().run, nullptr)();
    } catch (const std::exception& error) {
      jobs.front().error = error.what();
    }
    return;
  }
  const Job done = std::move(jobs.front());
  jobs.pop_front();
  if (done.completion) done.completion(done.error);
}

void MemoryDisk::Queue::drain() {
  while (!jobs.empty()) advance();
}

void MemoryDisk::run_jobs() {
  syncer_.drain();
  worker_.drain();
}

std::vector<std::string> MemoryDisk::paths() const {
  std::vector<std::string> all;
  for (const auto& [path, node] : names_) {
    if (!node->is_folder) all.push_back(path);
  }
  return all;
}

void MemoryDisk::put(const std::string& path, std::string_view bytes) {
  if (folder_of(path) != "." && !has(folder_of(path)))
    names_[folder_of(path)] = synced_names_[folder_of(path)] =
        std::make_shared<Node>(Node{.is_folder = true});
  names_[path] = synced_names_[path] = std::make_shared<Node>(Node{std::string(bytes), std::string(bytes)});
}

std::size_t MemoryDisk::room() const {
  std::size_t used = 0;
  for (const auto& [path, node] : names_) used += node->bytes.size();
  return capacity - std::min(used, capacity);
}

void MemoryDisk::check(std::string_view call, const std::string& path) const {
  if (const int error = before_change ? before_change(call, path) : 0) fail_with(error, call, path);
}

void MemoryDisk::change(const NameChange& change) {
  change.apply_to(names_);
  unsynced_changes_.push_back(change);
}

std::shared_ptr<File> MemoryDisk::open(const std::string& path, Mode mode) {
  if (mode == Mode::create) {
    check("create", path);
    if (has(path)) {
      names_[path]->bytes.clear();
    } else {
      change({"", path, std::make_shared<Node>()});
    }
  }
  if (!has(path)) fail_with(ENOENT, "open", path);
  return std::make_shared<OpenFile>(*this, path);
}

std::vector<std::string> MemoryDisk::names_in(const std::string& folder) {
  std::vector<std::string> found;
  for (const auto& [path, node] : names_) {
    if (folder_of(path) == folder) found.push_back(name_in_folder(path));
  }
  return found;
}

void MemoryDisk::rename(const std::string& from, const std::string& to) {
  check("rename", to);
  if (!has(from)) fail_with(ENOENT, "rename", from);
  change({from, to, names_[from]});
}

void MemoryDisk::remove(const std::string& path) {
  check("remove", path);
  if (has(path)) change({path, "", nullptr});
}

void MemoryDisk::make_folder(const std::string& path) {
  check("make the folder", path);
  if (!has(path)) change({"", path, std::make_shared<Node>(Node{.is_folder = true})});
}

void MemoryDisk::sync_folder(const std::string& path) {
  check("sync the folder", path);
  std::vector<NameChange> others;
  for (const NameChange& one : unsynced_changes_) {
    if (folder_of(one.added.empty() ? one.removed : one.added) == path) {
      one.apply_to(synced_names_);
    } else {
      others.push_back(one);
    }
  }
  unsynced_changes_ = std::move(others);
}

}  // namespace aerie::test
