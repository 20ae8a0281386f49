#pragma once

#include <cstddef>
#include <cstdint>

#include "server/command/arguments.h"

namespace aerie {

// What LMPOP, ZMPOP and their blocking forms ask for.
template <class Side>
struct MultiPop {
  // Reads `numkeys key [key ...] side [COUNT count]` to the request's end.
  MultiPop(ArgumentReader& args, Side (*read_side)(ArgumentReader&))
      : keys(args.take(static_cast<std::size_t>(
            args.next_integer(1, INT64_MAX, "ERR numkeys should be greater than 0")))),
        side(read_side(args)) {
    if (args.accept("COUNT", 1))
      count = args.next_integer(1, INT64_MAX, "ERR count should be greater than 0");
    args.expect_end();
  }

  Arguments keys;
  Side side;
  std::int64_t count = 1;
};

}  // namespace aerie
