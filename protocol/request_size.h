#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace aerie::protocol {

// The bytes of a request of these words, as clients send it.
inline std::size_t size_in_resp(std::span<const std::string_view> words) {
  const auto size_of_header = [](std::size_t number) {
    std::size_t size = std::string_view("$0\r\n").size();
    for (; number >= 10; number /= 10) ++size;
    return size;
  };
  std::size_t size = size_of_header(words.size());
  for (const std::string_view word : words) size += size_of_header(word.size()) + word.size() + 2;
  return size;
}

}  // namespace aerie::protocol
