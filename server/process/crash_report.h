#pragma once

#include <array>
#include <csignal>

namespace aerie {

inline constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

// While enabled, a crash, a failed invariant() or an uncaught exception writes its cause and a stack trace to
// the log. The process still dies of the signal, so a core dump is made as usual. Call it on the loop's
// thread.
void enable_crash_report(bool enabled = true);

}  // namespace aerie
