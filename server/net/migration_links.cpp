#include "server/net/migration_links.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "server/net/socket.h"

namespace aerie {
namespace {

constexpr std::size_t longest_reply = std::size_t{64} * 1024;

}  // namespace

MigrationLink::MigrationLink(const std::string& host, const std::string& port,
                             std::chrono::milliseconds timeout)
    : timeout_(timeout) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  wanted.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) throw Failure{Step::connecting};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (; found; found = found->ai_next) {
    socket_.reset(socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket_) continue;
    if (connect(socket_.get(), found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS) continue;
    await(POLLOUT, Step::connecting);
    if (pending_error(socket_.get()) != 0) continue;
    set_nodelay(socket_.get());
    return;
  }
  // Redis notices a refused connection only when it writes.
  throw Failure{Step::writing};
}

void MigrationLink::await(short events, Step step) const {
  pollfd wanted{socket_.get(), events, 0};
  const auto wait = static_cast<int>(std::min<std::int64_t>(timeout_.count(), INT_MAX));
  int ready = 0;
  do {
    ready = poll(&wanted, 1, wait);
  } while (ready < 0 && errno == EINTR);
  if (ready <= 0) throw Failure{step};
}

bool MigrationLink::is_idle() const {
  pollfd wanted{socket_.get(), POLLIN, 0};
  return received_.empty() && poll(&wanted, 1, 0) == 0;
}

void MigrationLink::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (can_be_retried(errno)) {
      await(POLLOUT, Step::writing);
    } else {
      throw Failure{Step::writing};
    }
  }
}

std::optional<std::string> MigrationLink::read_error() {
  std::size_t end = 0;
  while ((end = received_.find("\r\n")) == std::string::npos) {
    await(POLLIN, Step::reading);
    std::array<char, 1024> bytes;
    const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), 0);
    if (count < 0 && can_be_retried(errno)) continue;
    if (count <= 0 || received_.size() > longest_reply) throw Failure{Step::reading};
    received_.append(bytes.data(), static_cast<std::size_t>(count));
  }
  const std::string line = received_.substr(0, end);
  received_.erase(0, end + 2);
  if (line.starts_with('-')) return line.substr(1);
  // Keys are deleted on the strength of this reply, so what is not a server of this kind must not pass.
  if (!line.starts_with('+')) throw Failure{Step::reading};
  return std::nullopt;
}

MigrationLinks::MigrationLinks(const Clock& clock, Info& info) : clock_(clock) {
  info.add(InfoSection::stats,
           [this](InfoFields& fields) { fields.set("migrate_cached_sockets", kept_.size()); });
}

MigrationLink MigrationLinks::take(const Address& address, std::chrono::milliseconds timeout) {
  auto kept = kept_.extract(address);
  if (!kept || !kept.mapped().link.is_idle()) return {address.first, address.second, timeout};
  kept.mapped().link.set_timeout(timeout);
  return std::move(kept.mapped().link);
}

void MigrationLinks::keep(const Address& address, MigrationLink link) {
  if (kept_.size() == most_links)
    kept_.erase(std::ranges::min_element(kept_, {}, [](const auto& item) { return item.second.since; }));
  kept_.emplace(address, Kept{std::move(link), clock_.steady()});
}

void MigrationLinks::close_idle() {
  std::erase_if(kept_, [&](const auto& item) { return clock_.steady() - item.second.since > longest_idle; });
}

}  // namespace aerie
