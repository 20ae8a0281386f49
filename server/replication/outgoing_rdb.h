#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/persistence/disk.h"
#include "server/persistence/snapshots.h"
#include "server/replication/parts.h"
#include "server/replication/replication_stream.h"

namespace aerie {

// What a replica is known to read, from what it has said of itself.
enum class Readership : std::uint8_t { redis_7_0, redis_7_2, valkey_9 };

// A snapshot for the replicas that need all of the data. It is called off, or its file goes, when the last of
// them lets go of it.
class OutgoingCopy {
 public:
  // `number` keeps the file's name apart from those of other copies.
  OutgoingCopy(const ReplicationParts& parts, History& history, Readership readership, std::uint64_t number);
  OutgoingCopy(const OutgoingCopy&) = delete;
  OutgoingCopy& operator=(const OutgoingCopy&) = delete;
  ~OutgoingCopy();

  Readership readership() const { return readership_; }
  // Known from its instant on.
  const std::optional<StreamPosition>& position() const { return position_; }
  // Null until it is complete.
  const File* file() const { return file_.get(); }
  std::uint64_t size() const { return size_; }
  const std::string& error() const { return error_; }

 private:
  void open(const SnapshotResult& result);
  void remove_name();

  Persistence& persistence_;
  Readership readership_;
  std::string path_;
  Snapshots::Ticket ticket_{};
  std::optional<StreamPosition> position_;
  std::shared_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::string error_;
};

// An RDB file with no keys, and with or without the functions.
std::string keyless_copy(Scripting& scripting, bool with_functions);

}  // namespace aerie
