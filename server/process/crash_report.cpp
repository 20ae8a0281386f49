#include "server/process/crash_report.h"

#include <unistd.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>

#include AERIE_BACKTRACE_HEADER
#include "base/invariant.h"
#include "server/process/log.h"

namespace aerie {
namespace {

// The heap and the log's lock may be what broke, so this formats on the stack and writes directly.
[[gnu::format(printf, 2, 3)]] void report_line(int fd, const char* format, ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  [[maybe_unused]] const ssize_t written = write(fd, line, std::strlen(line));
}

// libbacktrace reads the program's own line tables, and needs neither malloc nor a lock.
void report_stack(int fd) {
  struct Walk {
    int fd;
    int frames_left = 100;
  } walk{fd};
  const auto on_frame = [](void* data, std::uintptr_t address, const char* file, int line,
                           const char* function) {
    Walk& own = *static_cast<Walk*>(data);
    report_line(own.fd, "[0x%zx] %.600s at %.300s:%d\n", address, function ? function : "?",
                file ? file : "?", line);
    return --own.frames_left > 0 ? 0 : 1;
  };
  const auto on_error = [](void* data, const char* cause, int /*number*/) {
    report_line(static_cast<Walk*>(data)->fd, "(%s)\n", cause);
  };
  if (backtrace_state* state = backtrace_create_state(nullptr, 0, on_error, &walk))
    backtrace_full(state, 0, on_frame, on_error, &walk);
}

void report_crash(int signal, siginfo_t* info, void* /*context*/) {
  const int fd = log::destination();
  report_line(fd, "\n=== AERIE BUG REPORT START ===\nAerie %s (process %d) crashed by signal %d (SIG%s)\n",
              AERIE_VERSION, getpid(), signal, sigabbrev_np(signal));
  if (info->si_code > 0) {
    report_line(fd, "Accessing address %p\n", info->si_addr);
  } else if (info->si_pid != getpid()) {
    report_line(fd, "Sent by process %d\n", info->si_pid);
  }
  report_line(fd, "%s", failed_invariant());
  report_line(fd, "------ STACK TRACE ------\n");
  report_stack(fd);
  report_line(fd, "c++filt makes these names readable.\n=== AERIE BUG REPORT END ===\n");
  raise(signal);  // SA_RESETHAND has put the default action back.
}

[[noreturn]] void report_uncaught_exception() {
  try {
    if (const std::exception_ptr uncaught = std::current_exception()) std::rethrow_exception(uncaught);
  } catch (const std::exception& error) {
    log::warning("Uncaught exception: {}", error.what());
  } catch (...) {
    log::warning("Uncaught exception of an unknown type");
  }
  std::abort();
}

// Lets the handler run when the crash is a stack overflow.
void set_up_handler_stack() {
  static char memory[64 * 1024];
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) == 0) return;  // A sanitizer has its own, and will want it back.
  stack = {.ss_sp = memory, .ss_flags = 0, .ss_size = sizeof memory};
  sigaltstack(&stack, nullptr);
}

}  // namespace

void enable_crash_report(bool enabled) {
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  if (enabled) {
    set_up_handler_stack();
    action.sa_sigaction = report_crash;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  }
  for (const int signal : crash_signals) sigaction(signal, &action, nullptr);
  std::set_terminate(enabled ? report_uncaught_exception : std::abort);
}

}  // namespace aerie
