#include <string_view>

#include "store/types/array/regex.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;
namespace arrays = store::arrays;

// The input is a pattern of ARGREP, and also the text that it is looked for in. A refusal is one line, and
// only a repetition or a deep nesting makes a short pattern too complex.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view pattern = test::as_text(data, size).substr(0, 2048);
  try {
    arrays::Regex(pattern, size % 2 == 0 ? Case::sensitive : Case::insensitive).is_found_in(pattern);
  } catch (const arrays::RegexError& error) {
    const std::string_view text = error.what();
    test::require(text.find_first_of("\r\n") == std::string_view::npos);
    if (text.ends_with("too complex"))
      test::require(size > 500 || pattern.find('{') != std::string_view::npos);
  }
  return 0;
}
