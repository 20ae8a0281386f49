#include "base/invariant.h"

#include <cstdio>
#include <cstdlib>

namespace aerie {
namespace {

// The heap may be what broke.
char failure[512];

}  // namespace

void fail_invariant(const char* rule, const char* file, int line) {
  std::snprintf(failure, sizeof failure, "ASSERTION FAILED at %s:%d: %s\n", file, line, rule);
  std::fputs(failure, stderr);
  std::abort();
}

const char* failed_invariant() { return failure; }

}  // namespace aerie
