#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "eventloop/duration.h"
#include "eventloop/events.h"

namespace aerie::eventloop {

struct ReadyFile {
  int fd;
  Events events;
};

// Transfers on non-blocking sockets. `result` becomes the number of bytes, or errno negated.
struct Read {
  int fd;
  std::span<char> room;
  std::ptrdiff_t result = 0;
};
struct Write {
  int fd;
  std::string_view bytes;
  std::ptrdiff_t result = 0;
};

// One of the operating system's ways to wait for descriptors. All are level-triggered.
// Masks here hold only `readable` and `writable`, and `before` is what the backend was last told.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;

  // It can watch only descriptors below this.
  virtual std::size_t descriptor_limit() const { return std::numeric_limits<std::size_t>::max(); }

  // Widens the interest in `fd`. Throws std::system_error, having changed nothing.
  virtual void watch(int fd, Events before, Events after) = 0;

  // Narrows the interest in `fd`, perhaps to none.
  virtual void unwatch(int fd, Events before, Events after) noexcept = 0;

  // Appends each ready descriptor once. A signal ends the wait early.
  virtual void wait(Timeout timeout, std::vector<ReadyFile>& ready) = 0;

  // These make each transfer once, without waiting or raising SIGPIPE. No socket comes twice in a list.
  // Unless a backend knows better, each is a system call.
  virtual void receive(std::span<Read> reads);
  virtual void send(std::span<Write> writes);
};

// The backends that this system has, the best first.
std::vector<std::string_view> backend_names();

// The named backend, or the best one for an empty name. Throws std::invalid_argument for any other name,
// and std::system_error if the kernel refuses the backend or lacks a part of it.
std::unique_ptr<Backend> make_backend(std::string_view name = {});

}  // namespace aerie::eventloop
