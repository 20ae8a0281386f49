#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "server/net/output_source.h"
#include "server/persistence/snapshot_encoder.h"
#include "server/persistence/snapshot_pipe.h"

namespace aerie {
class Scripting;
}

namespace aerie::cluster {

// Turns keys into the commands that make them.
class CommandEncoder final : public SnapshotEncoder {
 private:
  void write_small(store::rdb::Buffer& out, const store::Entry& entry, const Origin& origin,
                   bool is_awaited) override;
  std::unique_ptr<store::rdb::FrozenWriter> freeze(store::rdb::Buffer& head, const store::Entry& entry,
                                                   const Origin& origin) override;
  void write_end(store::rdb::Buffer& out) override;
};

// What the snapshot's connection sends: the answer to RDBCHANNEL, the functions, and then the pipe's bytes.
class SnapshotSender final : public OutputSource {
 public:
  SnapshotSender(std::shared_ptr<SnapshotPipe> pipe, Scripting& scripting, const Clock& clock);

  bool empty() const override { return front_.empty() && !(reader_ && reader_->has_more()); }
  bool is_finished() const { return front_.empty() && reader_ && reader_->is_at_end(); }
  // For how long the socket has taken none of what waits for it.
  std::chrono::nanoseconds stalled_for();
  void stop() { reader_.reset(); }

 private:
  ssize_t send(Transport& transport) override;

  const Clock& clock_;
  std::string front_;
  std::optional<SnapshotPipe::Reader> reader_;
  Clock::Steady last_progress_;
};

}  // namespace aerie::cluster
