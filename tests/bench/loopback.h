#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstdint>

#include "eventloop/file_descriptor.h"

namespace aerie::bench {

inline eventloop::FileDescriptor connect_to_loopback(std::uint64_t port) {
  using eventloop::checked;
  eventloop::FileDescriptor link(checked(socket(AF_INET, SOCK_STREAM, 0), "socket"));
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  checked(connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  const int on = 1;
  checked(setsockopt(link.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  return link;
}

}  // namespace aerie::bench
