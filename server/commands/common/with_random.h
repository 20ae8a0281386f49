#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/random.h"
#include "server/command/arguments.h"
#include "server/command/command.h"
#include "server/command/errors.h"

namespace aerie {

// For a handler that picks at random: it gets a generator of its own.
inline Handler with_random(void (*handler)(Call&, Random&)) {
  return [handler, random = Random(random_seed())](Call& call) mutable { handler(call, random); };
}

// "count [keyword]", where the keyword asks for a second reply to each item.
inline std::pair<std::int64_t, bool> read_sample_size(ArgumentReader& args, std::string_view keyword) {
  const std::int64_t count = args.next_integer(-INT64_MAX, INT64_MAX);
  const bool has_keyword = args.accept(keyword);
  args.expect_end();
  if (has_keyword && (count < -INT64_MAX / 2 || count > INT64_MAX / 2)) fail("ERR value is out of range");
  return {count, has_keyword};
}

}  // namespace aerie
