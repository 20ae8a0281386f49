#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <future>
#include <string>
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

// Containers and hardened kernels often refuse io_uring. This then gives false and marks the test as skipped,
// or as failed if the variable CI is set.
inline bool require_backend(std::string_view backend) try {
  return backend != "io_uring" ||
         on_another_thread([&] { return eventloop::make_backend(backend); }) != nullptr;
} catch (const std::system_error& error) {
  [&] {
    if (std::getenv("CI") != nullptr) FAIL() << "CI must allow io_uring: " << error.what();
    GTEST_SKIP() << "The system refuses io_uring: " << error.what();
  }();
  return false;
}

}  // namespace aerie::test
