#include "store/rdb/long_string_writer.h"

#include <algorithm>

namespace aerie::store::rdb {

LongStringWriter::Range LongStringWriter::wanted() const {
  const bool reads = stage_ == Stage::compressing || (stage_ == Stage::body && compressed_.empty());
  return {reads ? done_ : 0, reads ? std::min(work_per_slice, size_ - done_) : 0};
}

bool LongStringWriter::write_some(Buffer& out, std::string_view wanted_part) {
  if (stage_ == Stage::compressing) {
    compress(wanted_part);
    return false;
  }
  if (stage_ == Stage::head) {
    write_head(Output(out));
    return false;
  }
  const std::string_view slice =
      compressed_.empty() ? wanted_part : compressed_.view().substr(done_, work_per_slice);
  out.append(slice);
  done_ += slice.size();
  return done_ == (compressed_.empty() ? size_ : compressed_.size());
}

void LongStringWriter::compress(std::string_view slice) {
  constexpr std::size_t max_aside = std::size_t{16} << 20;
  done_ += slice.size();
  // LZF adds at most a byte to every 32, and wants a little room to spare.
  const bool fits = append_compressed(compressed_, slice, slice.size() + slice.size() / 16 + 64) > 0;
  if (!fits || compressed_.size() >= std::min(done_, max_aside)) compressed_ = {};
  if (compressed_.empty() || done_ == size_) stage_ = Stage::head;
}

void LongStringWriter::write_head(Output out) {
  if (!compressed_.empty()) {
    out.raw(mark::compressed);
    out.length(compressed_.size());
  }
  out.length(size_);
  done_ = 0;
  stage_ = Stage::body;
}

}  // namespace aerie::store::rdb
