#pragma once

#include <future>
#include <string_view>
#include <system_error>

#include "eventloop/backend.h"

namespace aerie::test {

// A while after an io_uring is closed, the kernel interrupts each thread that has made or used it, as a
// signal would. That must not end a later test's sleep.
template <class Work>
auto on_another_thread(Work work) {
  return std::async(std::launch::async, work).get();
}

// Containers and hardened kernels often refuse io_uring.
inline bool is_allowed_here(std::string_view backend) try {
  return backend != "io_uring" ||
         on_another_thread([&] { return eventloop::make_backend(backend); }) != nullptr;
} catch (const std::system_error&) {
  return false;
}

}  // namespace aerie::test
