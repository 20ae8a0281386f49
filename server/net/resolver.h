#pragma once

#include <netdb.h>

#include <memory>
#include <optional>
#include <string>

#include "server/config/settings.h"
#include "server/process/helper_thread.h"

namespace aerie {

// Finds a host's addresses without making the loop wait. Its thread starts with the first name that needs it.
class Resolver {
 public:
  struct Answer {
    bool is_ready = false;
    // Null if there is an error.
    std::shared_ptr<const addrinfo> addresses;
    std::string error;
  };

  // Look-ups that have been given up may still be running, and count towards `max_unfinished`.
  explicit Resolver(eventloop::EventLoop& loop, std::size_t max_unfinished = 4)
      : loop_(loop), max_unfinished_(max_unfinished) {}

  // For a number, the answer is ready at once.
  std::shared_ptr<const Answer> look_up(const HostAndPort& address);
  // For MIGRATE, which waits.
  static Answer look_up_now(const HostAndPort& address);
  // An error unless the host is a number.
  static Answer parse(const HostAndPort& address);

 private:
  eventloop::EventLoop& loop_;
  std::size_t max_unfinished_;
  std::optional<HelperThread> thread_;
};

}  // namespace aerie
