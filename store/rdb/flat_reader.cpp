#include "store/rdb/flat_reader.h"

#include <algorithm>
#include <cstring>

#include "store/rdb/module_fields.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* wrong_size = "an array does not have the size that its header gives";
constexpr const char* damaged = "a compressed string is damaged";

}  // namespace

void FlatReader::start(FlatArrays& arrays, std::uint64_t size) {
  require(size > 0, wrong_size);
  require(size <= FlatArrays::max_size, "an array is longer than 4 GB");
  FieldReader fields(in_);
  size_ = size;
  if (size <= work_per_slice) {
    const std::string_view bytes = fields.text();
    require(bytes.size() == size, wrong_size);
    arrays.push_back(size);
    std::memcpy(arrays.fill(arrays.count() - 1, 0, size), bytes.data(), size);
    done_ = size;
    return;
  }
  const Input::StringHead head = fields.tagged(FieldTag::text).string_head();
  require(head.size == size, wrong_size);
  arrays.push_back(size);
  done_ = 0;
  is_compressed_ = head.compressed_size > 0;
  compressed_left_ = head.compressed_size;
}

void FlatReader::read_some(FlatArrays& arrays) {
  char* const rest = arrays.fill(arrays.count() - 1, done_, size_ - done_);
  if (is_compressed_) return expand_some(rest - done_);
  const std::string_view slice = in_.take(std::min(work_per_slice, size_ - done_));
  std::memcpy(rest, slice.data(), slice.size());
  done_ += slice.size();
}

std::string_view FlatReader::take_compressed(std::size_t size) {
  require(size <= compressed_left_, damaged);
  compressed_left_ -= size;
  return in_.take(size);
}

// liblzf can only expand all at once. Its format has two kinds of step:
//
//   000nnnnn bytes...                   n + 1 bytes as they are
//   nnnddddd [more n if 7] dddddddd     n + 2 bytes from d + 1 bytes back
void FlatReader::expand_some(char* array) {
  const auto next_byte = [&] { return std::size_t{static_cast<std::uint8_t>(take_compressed(1)[0])}; };
  for (const std::size_t goal = std::min(size_, done_ + work_per_slice); done_ < goal;) {
    char* const to = array + done_;
    const std::size_t control = next_byte();
    if (control < 32) {
      require(control < size_ - done_, damaged);
      std::memcpy(to, take_compressed(control + 1).data(), control + 1);
      done_ += control + 1;
      continue;
    }
    const std::size_t count = (control >> 5) + 2 + (control >> 5 == 7 ? next_byte() : 0);
    const std::size_t distance = ((control & 31) << 8 | next_byte()) + 1;
    require(distance <= done_ && count <= size_ - done_, damaged);
    const char* const from = to - distance;
    // Where the two overlap the bytes repeat, so each copy can be twice as long as the last.
    for (std::size_t copied = 0; copied < count;) {
      const std::size_t size = std::min(count - copied, distance + copied);
      std::memcpy(to + copied, from, size);
      copied += size;
    }
    done_ += count;
  }
  require(!is_done() || compressed_left_ == 0, damaged);
}

}  // namespace aerie::store::rdb
