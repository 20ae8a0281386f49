#include "server/persistence/snapshot_pipe.h"

#include <algorithm>
#include <utility>

#include "base/invariant.h"
#include "store/rdb/crc64.h"
#include "store/rdb/writer.h"

namespace aerie {

SnapshotPipe::Reader::Reader(std::shared_ptr<SnapshotPipe> pipe) : pipe_(std::move(pipe)) {
  invariant(pipe_->chunks_gone_ == 0, "a replica is sent a snapshot from its start");
  pipe_->readers_.push_back(this);
}

SnapshotPipe::Reader::~Reader() {
  pipe_->readers_.remove(this);
  if (pipe_->readers_.empty()) {
    pipe_->fail("nobody reads it any more");
    pipe_->on_progress();
  } else {
    pipe_->drop_what_all_have_read();
  }
}

std::string_view SnapshotPipe::Reader::front() {
  return has_more() ? pipe_->bytes_of(chunk_).substr(offset_ - chunk_start_) : std::string_view();
}

void SnapshotPipe::Reader::consume(std::size_t count) {
  offset_ += count;
  if (offset_ - chunk_start_ < pipe_->bytes_of(chunk_).size()) return;
  ++chunk_;
  chunk_start_ = offset_;
  pipe_->drop_what_all_have_read();
}

std::string_view SnapshotPipe::bytes_of(std::size_t chunk) {
  store::rdb::Buffer& bytes = queued_.at(chunk - chunks_gone_).bytes;
  if (chunk < chunks_summed_) return bytes.view();
  ++chunks_summed_;
  const bool is_trailer =
      trailer_ != Trailer::none && stage_ == Stage::finishing && &bytes == &queued_.back().bytes;
  if (is_trailer) {
    bytes.clear();
    store::rdb::write_checksum(bytes, checksum_);
  } else if (trailer_ == Trailer::checksum) {
    checksum_ = store::rdb::crc64(checksum_, bytes.view());
  }
  return bytes.view();
}

void SnapshotPipe::drop_what_all_have_read() {
  const std::size_t needed = std::ranges::min(readers_, {}, &Reader::chunk_)->chunk_;
  if (needed == chunks_gone_ || has_failed()) return;
  for (; chunks_gone_ < needed; ++chunks_gone_) {
    retire(queued_.front());
    queued_.pop_front();
  }
  if (stage_ == Stage::finishing && queued_.empty()) stage_ = Stage::closed;
  on_progress();
}

void SnapshotPipe::finish() {
  if (stage_ != Stage::open) return;
  // It holds the place of the real one.
  SnapshotChunk trailer;
  if (trailer_ != Trailer::none) store::rdb::write_checksum(trailer.bytes, 0);
  write(trailer);
  stage_ = Stage::finishing;
}

void SnapshotPipe::fail(const std::string& cause) {
  if (std::exchange(stage_, Stage::closed) == Stage::closed) return;
  error_ = cause;
  discard(queued_);
}

}  // namespace aerie
