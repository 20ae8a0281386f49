#include "store/memory/long_copy.h"

#include <gtest/gtest.h>

#include <string>

#include "base/bytes.h"
#include "tests/support/random.h"

namespace aerie::store {
namespace {

TEST(CopyValue, WritesExactlyItsBytesAtAnyAlignmentAndOverlap) {
  const std::string original = test::Random(1).bytes(100'000);
  for (const std::size_t size : {300U, 32'767U, 32'768U, 40'001U, 40'063U}) {
    for (std::size_t to = 0; to <= cache_line; ++to) {
      for (const std::size_t distance : {0U, 1U, 17U, 50'000U}) {
        std::string bytes = original;
        copy_value(bytes.data() + to, std::string_view(bytes).substr(to + distance, size));
        ASSERT_TRUE(bytes == std::string(original).replace(to, size, original, to + distance, size))
            << size << " bytes to " << to << " from " << to + distance;
      }
    }
  }
}

}  // namespace
}  // namespace aerie::store
