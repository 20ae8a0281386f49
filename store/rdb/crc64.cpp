#include "store/rdb/crc64.h"

#include <array>
#include <cstddef>

#include "base/bytes.h"

namespace aerie::store::rdb {
namespace {

constexpr std::uint64_t reflected_polynomial = 0x95ac9329ac4bc9b5;
constexpr std::size_t stride = 16;

// tables[n][byte] is the checksum of that byte followed by n zeros.
constexpr auto tables = [] {
  std::array<std::array<std::uint64_t, 256>, stride> made{};
  for (std::size_t byte = 0; byte < 256; ++byte) {
    std::uint64_t crc = byte;
    for (std::array<std::uint64_t, 256>& table : made) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? reflected_polynomial : 0);
      table[byte] = crc;
    }
  }
  return made;
}();

template <std::size_t Zeros>
inline std::uint64_t checksum_of(std::uint64_t word) {
  return tables[Zeros + 7][word & 0xff] ^ tables[Zeros + 6][word >> 8 & 0xff] ^
         tables[Zeros + 5][word >> 16 & 0xff] ^ tables[Zeros + 4][word >> 24 & 0xff] ^
         tables[Zeros + 3][word >> 32 & 0xff] ^ tables[Zeros + 2][word >> 40 & 0xff] ^
         tables[Zeros + 1][word >> 48 & 0xff] ^ tables[Zeros][word >> 56];
}

}  // namespace

std::uint64_t crc64(std::uint64_t crc, std::string_view bytes) {
  for (; bytes.size() >= stride; bytes.remove_prefix(stride)) {
    crc = checksum_of<0>(load<std::uint64_t>(bytes.data() + 8)) ^
          checksum_of<8>(load<std::uint64_t>(bytes.data()) ^ crc);
  }
  for (const char byte : bytes) crc = tables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xff] ^ crc >> 8;
  return crc;
}

}  // namespace aerie::store::rdb
