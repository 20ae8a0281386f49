#include "store/types/string/string.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "base/hex.h"

namespace aerie::store {

std::string String::digest() const {
  TextBuffer buffer;
  const std::string_view bytes = text(buffer);
  XXH64_canonical_t big_endian;
  XXH64_canonicalFromHash(&big_endian, XXH3_64bits(bytes.data(), bytes.size()));
  return to_hex(big_endian.digest);
}

char* String::splice(std::size_t at, std::size_t removed, std::size_t added) {
  TextBuffer buffer;
  if (value_.is_integer() || value_.is_compressed()) value_.assign(text(buffer));
  char* gap = value_.splice(at, removed, added);
  value_.set_variant(value_.bytes().size() <= longest_embedded);
  return gap;
}

std::span<char> String::edit(std::size_t begin, std::size_t end) {
  const std::size_t old_size = size();
  const std::size_t padding = end > old_size ? end - old_size : 0;
  std::memset(splice(old_size, 0, padding), 0, padding);
  return {value_.edit(begin, end - begin), old_size + padding};
}

}  // namespace aerie::store
