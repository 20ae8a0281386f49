#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "server/config/settings.h"
#include "server/info/info.h"
#include "server/net/dialer.h"
#include "server/net/transport.h"

namespace aerie {

class Config;

// A connection to another server, on which each call waits. That is what makes MIGRATE atomic.
class MigrationLink {
 public:
  // What any call throws, with the text of MIGRATE's error. The link is then of no more use.
  struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  MigrationLink(const HostAndPort& address, Dialer::Options options, std::chrono::milliseconds timeout);

  // The longest that the other server may make no progress.
  void set_timeout(std::chrono::milliseconds timeout) { timeout_ = timeout; }
  // Whether the other server has neither closed the connection nor sent anything unasked.
  bool is_idle() const;
  void send(std::string_view bytes);
  // Reads a reply of one line, and gives its text if it is an error.
  std::optional<std::string> read_error();

  // The database that is known to be selected.
  std::optional<std::int64_t> database;

 private:
  Transport dial(const HostAndPort& address, Dialer::Options options) const;
  void await(int descriptor, eventloop::Events events, const char* error) const;

  std::chrono::milliseconds timeout_;
  Transport transport_;
  std::string received_;
};

// Keeps MIGRATE's connections open between calls.
class MigrationLinks {
 public:
  static constexpr std::size_t max_links = 64;
  static constexpr std::chrono::seconds longest_idle{10};

  MigrationLinks(Config& config, const TlsContexts& tls, const Clock& clock, Info& info);

  // The link that was kept for this address if it is still good, or else a new one.
  MigrationLink take(const HostAndPort& address, std::chrono::milliseconds timeout);
  // For a link on which every reply has been read.
  void keep(const HostAndPort& address, MigrationLink link);
  // For serverCron.
  void close_idle();

 private:
  struct Kept {
    MigrationLink link;
    Clock::Steady since;
  };

  const Settings& settings_;
  const TlsContexts& tls_;
  const Clock& clock_;
  std::map<HostAndPort, Kept> kept_;
};

}  // namespace aerie
