#include "store/memory/long_copy.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/bytes.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace aerie::store {

void copy_value(char* to, std::string_view from) {
  std::size_t done = 0;
#ifdef __x86_64__
  constexpr std::size_t min_streamed = std::size_t{32} * 1024;
  if (from.size() >= min_streamed) {
    done = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
    std::memmove(to, from.data(), done);
    const std::size_t end = from.size() - (from.size() - done) % cache_line;
#pragma GCC unroll 4
    for (; done < end; done += sizeof(__m128i))
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done), load<__m128i>(from.data() + done));
    _mm_sfence();
  }
#endif
  std::memmove(to + done, from.data() + done, from.size() - done);
}

}  // namespace aerie::store
