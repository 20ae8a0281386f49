#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "server/persistence/disk.h"
#include "server/persistence/manifest.h"

// DataFiles finds the files that a path stands for, and scan.h reads them in the order in which the server
// would, telling an observer of each key and command. check-data tallies those. repair and restore choose a
// Position, and partial_copy.h writes all that comes before it into a new folder.
namespace aerie::admin {

struct DataFile {
  std::string path;
  // Null if the manifest lists it, but it is missing. Being open, it outlasts a running server's rewrite.
  std::shared_ptr<File> file;
  std::uint64_t size = 0;
  bool starts_with_rdb = false;
};

// A byte in one of the files.
struct Position {
  std::size_t file = 0;
  std::uint64_t offset = 0;
};

struct DataFiles {
  enum class Kind : std::uint8_t { snapshot, single_aof, aof_folder };

  // A manifest that does not parse. That is a finding, unlike a path that leads nowhere.
  struct DamagedManifest : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  // `path` is an RDB file, an AOF's folder or manifest, or a single AOF file. It is only ever read. Throws a
  // std::runtime_error.
  static DataFiles open(FileSystem& file_system, const std::string& path);

  Position end() const { return {files.size() - 1, files.back().size}; }
  std::uint64_t bytes_before(Position position) const;
  std::uint64_t total_bytes() const { return bytes_before(end()); }

  Kind kind = Kind::snapshot;
  // At least one, in the order of loading.
  std::vector<DataFile> files;
  // What `dbfilename` or `appendfilename` must be.
  std::string file_name;
  // For an AOF folder: its absolute path, and its manifest.
  std::string folder;
  Manifest manifest;
};

}  // namespace aerie::admin
