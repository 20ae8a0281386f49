#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

namespace aerie::bench {

// A command whose words may end in a placeholder, which is filled anew for each request:
//
//   {any:N}        a number below N, in 12 digits
//   {zipf:N}       the same, with a chance that falls as 1 / number
//   {next}         the number of the request, in 12 digits
//   {bytes:N}      N bytes
//   {bytes:M-N}    between M and N bytes, each doubling as likely as any other
class RequestTemplate {
 public:
  // Throws std::invalid_argument.
  explicit RequestTemplate(std::string_view text);

  void append_to(std::string& out, std::uint64_t request_number, aerie::Random& random) const;

 private:
  enum class Kind : std::uint8_t { plain, any, zipf, next, bytes };
  struct Word {
    std::string start;
    Kind kind = Kind::plain;
    std::uint64_t minimum = 0;
    std::uint64_t maximum = 0;
  };

  static Word parse_word(std::string_view text);

  std::vector<Word> words_;
};

}  // namespace aerie::bench
