#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "server/persistence/snapshot_sink.h"

namespace aerie {

// A snapshot's bytes on their way to sockets, with no file. A chunk goes once every reader has had it, so the
// slowest sets the pace.
class SnapshotPipe final : public SnapshotSink {
 public:
  // One socket's place. It can join only before the first bytes have gone.
  class Reader {
   public:
    explicit Reader(std::shared_ptr<SnapshotPipe> pipe);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    // The next bytes, which last until any reader moves on. Empty if there are none yet.
    std::string_view front();
    void consume(std::size_t count);
    bool has_more() const { return !pipe_->has_failed() && offset_ < pipe_->size(); }
    bool is_at_end() const { return !pipe_->has_failed() && !pipe_->takes_bytes() && !has_more(); }

   private:
    friend SnapshotPipe;

    std::shared_ptr<SnapshotPipe> pipe_;
    std::uint64_t offset_ = 0;
    // The chunk that it is in, counting those that have gone, and where that starts.
    std::size_t chunk_ = 0;
    std::uint64_t chunk_start_ = 0;
  };

  // What follows the last chunk. An RDB file without a checksum ends in zeros.
  enum class Trailer : std::uint8_t { none, zeros, checksum };

  SnapshotPipe(Worker& worker, Trailer trailer) : SnapshotSink(worker), trailer_(trailer) {}

  void finish() override;
  void fail(const std::string& cause) override;
  bool is_done() const override { return stage_ == Stage::closed; }

 private:
  void on_queued() override {}
  std::string_view bytes_of(std::size_t chunk);
  void drop_what_all_have_read();

  std::list<Reader*> readers_;
  std::size_t chunks_gone_ = 0;
  Trailer trailer_;
  // It is made as the first reader goes, so that a long queue causes no pause at the end.
  std::uint64_t checksum_ = 0;
  std::size_t chunks_summed_ = 0;
};

}  // namespace aerie
