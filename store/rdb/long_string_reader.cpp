#include "store/rdb/long_string_reader.h"

#include <algorithm>
#include <cstring>

namespace aerie::store::rdb {
namespace {

constexpr const char* damaged = "a compressed string is damaged";

// Parsing one takes about as long as a job's step.
constexpr std::size_t piece_size = 4096;
// Of LZF's back references.
constexpr std::size_t max_distance = 8192;
constexpr std::size_t max_repeat = 264;

}  // namespace

// liblzf can only expand all at once. Its format has two kinds of step:
//
//   000nnnnn bytes...                   n + 1 bytes as they are
//   nnnddddd [more n if 7] dddddddd     n + 2 bytes from d + 1 bytes back
std::size_t expand_up_to(Input& in, std::uint64_t& compressed_left, std::span<char> out, std::size_t done,
                         std::size_t goal) {
  const auto take = [&](std::size_t size) {
    require(size <= compressed_left, damaged);
    compressed_left -= size;
    return in.take(size);
  };
  const auto next_byte = [&] { return std::size_t{static_cast<std::uint8_t>(take(1)[0])}; };
  while (done < std::min(goal, out.size())) {
    char* const to = out.data() + done;
    const std::size_t control = next_byte();
    if (control < 32) {
      require(control < out.size() - done, damaged);
      std::memcpy(to, take(control + 1).data(), control + 1);
      done += control + 1;
      continue;
    }
    const std::size_t count = (control >> 5) + 2 + (control >> 5 == 7 ? next_byte() : 0);
    const std::size_t distance = ((control & 31) << 8 | next_byte()) + 1;
    require(distance <= done && count <= out.size() - done, damaged);
    const char* const from = to - distance;
    // Where the two overlap the bytes repeat, so each copy can be twice as long as the last.
    for (std::size_t copied = 0; copied < count;) {
      const std::size_t size = std::min(count - copied, distance + copied);
      std::memcpy(to + copied, from, size);
      copied += size;
    }
    done += count;
  }
  return done;
}

LongStringReader::LongStringReader(Input& in, Input::StringHead head)
    : in_(in), left_(head.size), compressed_left_(head.compressed_size) {
  require(head.size <= Input::longest_string, "a string is longer than 4 GB");
  if (head.compressed_size > 0) window_.resize(max_distance + piece_size + max_repeat);
}

std::string_view LongStringReader::next_piece() {
  const std::string_view piece = window_.empty() ? in_.take(std::min(piece_size, left_)) : expand_piece();
  left_ -= piece.size();
  require(left_ > 0 || compressed_left_ == 0, damaged);
  return piece;
}

std::string_view LongStringReader::expand_piece() {
  const std::size_t kept = std::min(window_used_, max_distance);
  std::memmove(window_.data(), window_.data() + window_used_ - kept, kept);
  const std::span<char> out(window_.data(), std::min(window_.size(), kept + left_));
  window_used_ = expand_up_to(in_, compressed_left_, out, kept, kept + piece_size);
  return {window_.data() + kept, window_used_ - kept};
}

}  // namespace aerie::store::rdb
