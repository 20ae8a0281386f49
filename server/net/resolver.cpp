#include "server/net/resolver.h"

#include <sys/socket.h>

#include <exception>
#include <utility>

namespace aerie {
namespace {

Resolver::Answer find(const HostAndPort& address, int flags) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV | flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found))
    return {.is_ready = true, .error = gai_strerror(error)};
  return {.is_ready = true, .addresses = std::shared_ptr<addrinfo>(found, freeaddrinfo)};
}

}  // namespace

Resolver::Answer Resolver::look_up_now(const HostAndPort& address) { return find(address, 0); }

Resolver::Answer Resolver::parse(const HostAndPort& address) { return find(address, AI_NUMERICHOST); }

std::shared_ptr<const Resolver::Answer> Resolver::look_up(const HostAndPort& address) {
  const auto answer = std::make_shared<Answer>(parse(address));
  if (answer->addresses) return answer;
  if (!thread_) thread_.emplace(loop_, "aerie-names", max_unfinished_);
  const auto found = std::make_shared<Answer>(Answer{.is_ready = true, .error = "the look-up has failed"});
  const bool is_queued = thread_->try_submit(
      [found, address] { *found = find(address, 0); },
      [found, answer](const std::exception_ptr& /*error*/) { *answer = std::move(*found); });
  *answer = is_queued ? Answer() : Answer{.is_ready = true, .error = "earlier look-ups have not ended"};
  return answer;
}

}  // namespace aerie
