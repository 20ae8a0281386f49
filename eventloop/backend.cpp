#include "eventloop/backend.h"

#include <sys/socket.h>

#include <cerrno>
#include <stdexcept>
#include <string>

#include "eventloop/backends/backends.h"

namespace aerie::eventloop {
namespace {

struct Factory {
  std::string_view name;
  std::unique_ptr<Backend> (*make)();
};

constexpr Factory factories[] = {
#ifdef AERIE_HAVE_EVPORT
    {"evport", make_evport_backend},
#endif
#ifdef AERIE_HAVE_EPOLL
    {"epoll", make_epoll_backend},
#endif
#ifdef AERIE_HAVE_IO_URING
    {"io_uring", make_io_uring_backend},
#endif
#ifdef AERIE_HAVE_KQUEUE
    {"kqueue", make_kqueue_backend},
#endif
    {"poll", make_poll_backend},         {"select", make_select_backend},
};

std::ptrdiff_t result_of(ssize_t count) { return count < 0 ? -errno : count; }

}  // namespace

void Backend::receive(std::span<Read> reads) {
  for (Read& read : reads) read.result = result_of(::recv(read.fd, read.room.data(), read.room.size(), 0));
}

void Backend::send(std::span<Write> writes) {
  for (Write& write : writes)
    write.result = result_of(::send(write.fd, write.bytes.data(), write.bytes.size(), MSG_NOSIGNAL));
}

std::vector<std::string_view> backend_names() {
  std::vector<std::string_view> names;
  for (const Factory& factory : factories) names.push_back(factory.name);
  return names;
}

std::unique_ptr<Backend> make_backend(std::string_view name) {
  std::string known;
  for (const Factory& factory : factories) {
    if (name.empty() || name == factory.name) return factory.make();
    known.append(known.empty() ? "" : ", ").append(factory.name);
  }
  throw std::invalid_argument("no event backend '" + std::string(name) + "' on this system, which has " +
                              known);
}

}  // namespace aerie::eventloop
