#include "server/net/migration_links.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "server/config/config.h"
#include "server/net/resolver.h"
#include "server/net/socket.h"

namespace aerie {
namespace {

using eventloop::Events;

constexpr const char* connecting_failed = "IOERR error or timeout connecting to the client";
constexpr const char* writing_failed = "IOERR error or timeout writing to target instance";
constexpr const char* reading_failed = "IOERR error or timeout reading to target instance";
constexpr std::size_t longest_reply = std::size_t{64} * 1024;

}  // namespace

MigrationLink::MigrationLink(const HostAndPort& address, Dialer::Options options,
                             std::chrono::milliseconds timeout)
    : timeout_(timeout), transport_(dial(address, std::move(options))) {}

Transport MigrationLink::dial(const HostAndPort& address, Dialer::Options options) const {
  const Resolver::Answer answer = Resolver::look_up_now(address);
  if (!answer.addresses) throw Failure(connecting_failed);
  Dialer dialer(answer.addresses, std::move(options));
  const auto advance = [&] {
    try {
      return dialer.advance();
    } catch (const std::runtime_error&) {
      // Redis notices a refused connection only when it writes.
      throw Failure(writing_failed);
    }
  };
  for (Events awaited; (awaited = advance()) != Events::none;)
    await(dialer.descriptor(), awaited, connecting_failed);
  return dialer.take();
}

void MigrationLink::await(int descriptor, Events events, const char* error) const {
  pollfd wanted{descriptor, events == Events::readable ? short{POLLIN} : short{POLLOUT}, 0};
  const auto wait = static_cast<int>(std::min<std::int64_t>(timeout_.count(), INT_MAX));
  int ready = 0;
  do {
    ready = poll(&wanted, 1, wait);
  } while (ready < 0 && errno == EINTR);
  if (ready <= 0) throw Failure(error);
}

bool MigrationLink::is_idle() const {
  pollfd wanted{transport_.descriptor(), POLLIN, 0};
  return received_.empty() && poll(&wanted, 1, 0) == 0;
}

void MigrationLink::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = transport_.send(bytes);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (can_be_retried(errno)) {
      await(transport_.descriptor(), Events::writable, writing_failed);
    } else {
      throw Failure(writing_failed);
    }
  }
}

std::optional<std::string> MigrationLink::read_error() {
  std::size_t end = 0;
  while ((end = received_.find("\r\n")) == std::string::npos) {
    await(transport_.descriptor(), Events::readable, reading_failed);
    std::array<char, TlsStream::min_read_size> bytes;
    const ssize_t count = transport_.receive(bytes);
    if (count < 0 && can_be_retried(errno)) continue;
    if (count <= 0 || received_.size() > longest_reply) throw Failure(reading_failed);
    received_.append(bytes.data(), static_cast<std::size_t>(count));
  }
  const std::string line = received_.substr(0, end);
  received_.erase(0, end + 2);
  if (line.starts_with('-')) return line.substr(1);
  // Keys are deleted on the strength of this reply, so what is not a server of this kind must not pass.
  if (!line.starts_with('+')) throw Failure(reading_failed);
  return std::nullopt;
}

MigrationLinks::MigrationLinks(Config& config, const TlsContexts& tls, const Clock& clock, Info& info)
    : settings_(config.settings()), tls_(tls), clock_(clock) {
  config.on_change({"tls-cluster", "bind-source-addr"}, [this] { kept_.clear(); });
  info.add(InfoSection::stats,
           [this](InfoFields& fields) { fields.set("migrate_cached_sockets", kept_.size()); });
}

MigrationLink MigrationLinks::take(const HostAndPort& address, std::chrono::milliseconds timeout) {
  auto kept = kept_.extract(address);
  if (!kept || !kept.mapped().link.is_idle()) {
    return {address,
            {.source = settings_.bind_source_addr,
             .tls = settings_.tls_cluster ? &tls_ : nullptr,
             .host = address.host},
            timeout};
  }
  kept.mapped().link.set_timeout(timeout);
  return std::move(kept.mapped().link);
}

void MigrationLinks::keep(const HostAndPort& address, MigrationLink link) {
  if (kept_.size() == max_links)
    kept_.erase(std::ranges::min_element(kept_, {}, [](const auto& item) { return item.second.since; }));
  kept_.emplace(address, Kept{std::move(link), clock_.steady()});
}

void MigrationLinks::close_idle() {
  std::erase_if(kept_, [&](const auto& item) { return clock_.steady() - item.second.since > longest_idle; });
}

}  // namespace aerie
