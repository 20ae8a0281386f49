#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/cluster/gossip/topology.h"
#include "server/config/settings.h"
#include "server/persistence/disk.h"

namespace aerie::cluster {

// nodes.conf. It is replaced whole, so a crash leaves the old one or the new one. That would lose a lock on
// the file itself, so the lock is on another beside it.
class NodesFile {
 public:
  // All of these throw a std::runtime_error with the cause.
  NodesFile(const Settings& settings, FileSystem& files);
  // That of a new node if there is no file, or an empty one.
  Topology load(Random& random) const;
  // Returns once it is on the disk.
  void save(const Topology& topology);

  bool has(const Topology& topology) const { return saved_version_ == topology.version(); }

 private:
  const Settings& settings_;
  FileSystem& files_;
  // As of the start, since `dir` can change.
  std::string path_;
  std::unique_ptr<FileLock> lock_;
  std::uint64_t saved_version_ = 0;
};

}  // namespace aerie::cluster
