#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/data/dataset.h"
#include "server/data/propagator.h"
#include "server/engine/engine.h"
#include "server/persistence/aof_reader.h"
#include "server/persistence/disk.h"
#include "server/persistence/load.h"
#include "server/session/session.h"

namespace aerie {

class Scripting;
class ValueCompression;

// Replaces the data by replaying the files of an AOF, of which the first may start with an RDB file.
//
// What a crash left unfinished at the very end, a command or a transaction, is cut off, and kept in a side
// file if the disk allows. Any other damage is an error and leaves the files as they are.
class AofLoad final : public Load {
 public:
  struct Parts {
    const Settings& settings;
    Disk disk;
    Clock& clock;
    Propagator& propagator;
    Dataset& dataset;
    Engine& engine;
    Scripting& scripting;
    ValueCompression& compression;
  };

  AofLoad(const Parts& parts, std::vector<std::string> paths);

  bool step() override;
  std::uint64_t total_bytes() const override { return total_bytes_; }
  std::uint64_t loaded_bytes() const override;
  LoadResult result() const override { return preamble_ ? preamble_->result() : result_; }

 private:
  void open_next();
  bool replay_some();
  void take(Arguments words);
  void run(const Command& command, Arguments words);
  void end_file(AofReader::Status status);
  void cut(std::uint64_t offset, std::string_view cause);
  [[noreturn]] void refuse(std::string_view cause, std::string_view advice = "") const;

  Parts parts_;
  std::vector<std::string> paths_;
  std::vector<std::uint64_t> sizes_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t finished_bytes_ = 0;
  std::size_t index_ = 0;

  std::shared_ptr<File> file_;
  std::unique_ptr<Load> preamble_;
  std::optional<AofReader> reader_;
  Session session_{Session::Origin::replay};
  // Where the open transaction starts. It runs only once its EXEC has been read.
  std::optional<std::uint64_t> transaction_start_;
  std::vector<QueuedCommand> transaction_;
  std::uint64_t failed_commands_ = 0;
  LoadResult result_;
};

// Beside MULTI and EXEC, nothing else is ever propagated, and a command like SHUTDOWN or CONFIG SET must not
// come out of a data file.
bool belongs_in_aof(const Command& command);

}  // namespace aerie
