#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/config/settings.h"
#include "server/persistence/disk.h"
#include "server/persistence/snapshot_pipe.h"
#include "server/persistence/snapshots.h"
#include "server/replication/replication_stream.h"

namespace aerie {

class Persistence;

// What a replica is known to read, from what it has said of itself.
enum class RdbSupport : std::uint8_t { redis_7_0, redis_7_2, valkey_9 };

// A snapshot for the replicas that need all of the data. It is called off, or its file goes, when the last of
// them lets go of it.
class OutgoingRdb {
 public:
  struct Parts {
    const Settings& settings;
    Persistence& persistence;
  };

  // `file_number` keeps the file's name apart from those of others. Without one there is no file, but a pipe.
  OutgoingRdb(const Parts& parts, ReplicationStream& stream, RdbSupport rdb_support,
              std::optional<std::uint64_t> file_number);
  OutgoingRdb(const OutgoingRdb&) = delete;
  OutgoingRdb& operator=(const OutgoingRdb&) = delete;
  ~OutgoingRdb();

  RdbSupport rdb_support() const { return rdb_support_; }
  // Known from its instant on.
  const std::optional<StreamPosition>& position() const { return position_; }
  // Null if it goes through a file.
  const std::shared_ptr<SnapshotPipe>& pipe() const { return pipe_; }
  // Null until it is complete.
  const File* file() const { return file_.get(); }
  std::uint64_t size() const { return size_; }
  const std::string& error() const { return pipe_ ? pipe_->error() : error_; }

 private:
  void open(const SnapshotResult& result);
  void remove_name();

  Persistence& persistence_;
  RdbSupport rdb_support_;
  std::shared_ptr<SnapshotPipe> pipe_;
  std::string path_;
  Snapshots::Ticket ticket_{};
  std::optional<StreamPosition> position_;
  std::shared_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::string error_;
};

// An RDB file with no keys, and with or without the functions.
std::string keyless_rdb(Scripting& scripting, bool with_functions);

}  // namespace aerie
