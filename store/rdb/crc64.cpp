#include "store/rdb/crc64.h"

#include <isa-l/crc64.h>

namespace aerie::store::rdb {

std::uint64_t crc64(std::uint64_t crc, std::string_view bytes) {
  // ISA-L inverts the bits on the way in and out, and this format does not.
  return ~crc64_jones_refl(~crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace aerie::store::rdb
