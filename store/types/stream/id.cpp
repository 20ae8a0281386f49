#include "store/types/stream/id.h"

#include <charconv>

namespace aerie::store {

StreamIdText::StreamIdText(StreamId id) {
  constexpr int max_digits = 20;
  char* out = std::to_chars(text_.data(), text_.data() + max_digits, id.ms).ptr;
  *out++ = '-';
  size_ = static_cast<std::uint8_t>(std::to_chars(out, out + max_digits, id.sequence).ptr - text_.data());
}

}  // namespace aerie::store
