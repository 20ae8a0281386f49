#include "store/types/string/string.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

namespace aerie::store {

std::string String::digest() const {
  Digits room;
  const std::string_view bytes = text(room);
  std::uint64_t hash = XXH3_64bits(bytes.data(), bytes.size());
  std::string hex(digest_size, '0');
  for (auto digit = hex.rbegin(); hash != 0; ++digit, hash >>= 4) *digit = "0123456789abcdef"[hash & 15];
  return hex;
}

char* String::splice(std::size_t at, std::size_t removed, std::size_t added) {
  Digits room;
  if (value_.is_integer()) value_.assign(text(room));
  char* gap = value_.splice(at, removed, added);
  value_.set_variant(true);
  return gap;
}

std::span<char> String::edit(std::size_t begin, std::size_t end) {
  const std::size_t old_size = size();
  const std::size_t padding = end > old_size ? end - old_size : 0;
  std::memset(splice(old_size, 0, padding), 0, padding);
  return {value_.edit(begin, end - begin), old_size + padding};
}

}  // namespace aerie::store
