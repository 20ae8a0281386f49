#pragma once

namespace aerie {

// Ends the process by abort(). `rule` says what should have been true.
[[noreturn, gnu::cold]] void fail_invariant(const char* rule, const char* file = __builtin_FILE(),
                                            int line = __builtin_LINE());

// A check that stays on in every build. It is for the server's own mistakes and never for bad input: a crash
// loses less than damage that has reached a snapshot or a replica.
inline void invariant(bool holds, const char* rule, const char* file = __builtin_FILE(),
                      int line = __builtin_LINE()) {
  if (!holds) [[unlikely]]
    fail_invariant(rule, file, line);
}

// For the crash report: the line on the check that has failed, or an empty one. Safe in a signal handler.
const char* failed_invariant();

}  // namespace aerie
