#include <algorithm>

#include "store/types/vset/filter.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;

// The input is an expression, and after a line break an element's attributes. What a filter says of them does
// not depend on the elements that it has seen before.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = test::as_text(data, size);
  const std::size_t line_end = std::min(input.find('\n'), size);
  try {
    store::vset::Filter filter(input.substr(0, line_end));
    const bool passes = filter.passes(input.substr(line_end));
    filter.passes(R"({"a":1,"b":"text","c":[1,"x",[2]],"d":null})");
    test::require(filter.passes(input.substr(line_end)) == passes);
  } catch (const store::vset::FilterError&) {
    return 0;
  }
  return 0;
}
