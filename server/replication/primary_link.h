#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "eventloop/event_loop.h"
#include "eventloop/events.h"
#include "server/config/settings.h"
#include "server/engine/engine.h"
#include "server/info/counters.h"
#include "server/net/dialer.h"
#include "server/net/input_buffer.h"
#include "server/net/resolver.h"
#include "server/net/socket.h"
#include "server/net/tls_contexts.h"
#include "server/net/transport.h"
#include "server/replication/counters.h"
#include "server/session/session.h"

namespace aerie {

// A replica's socket to its primary. It connects and collects input, and calls nothing back: its owner looks
// at it at the end of each turn. After a failure it only has an error().
class PrimaryLink final : private eventloop::FileHandler {
 public:
  struct Parts {
    const Settings& settings;
    eventloop::EventLoop& loop;
    Clock& clock;
    Counters& counters;
    Engine& engine;
    const TlsContexts& tls;
  };

  PrimaryLink(const Parts& parts, ReplicationCounters& counters, std::string host,
              std::shared_ptr<const Resolver::Answer> answer);
  PrimaryLink(const PrimaryLink&) = delete;
  PrimaryLink& operator=(const PrimaryLink&) = delete;
  ~PrimaryLink() override;

  // Starts connecting, once the addresses are known.
  void advance();
  // Reads without waiting for the loop, if the last read has probably left something. Whether any came.
  bool receive_more();
  bool is_open() const { return stage_ == Stage::open; }
  // By the other side, though the loop may not have heard yet.
  bool has_been_closed() const { return !transport_ || has_peer_closed(transport_->descriptor()); }
  const std::string& error() const { return error_; }
  void fail(std::string_view cause);

  // While it does not read, the primary's silence is not held against it.
  void set_reading(bool reads);
  Clock::Steady last_read_time() const { return last_read_time_; }
  bool has_timed_out() const;
  // For a few bytes at a time. What the socket does not take goes with the next call.
  void send(std::string_view bytes);
  bool has_unsent() const { return !unsent_.empty(); }
  LinkDetails details() const;

  InputBuffer input;

 private:
  enum class Stage : std::uint8_t { resolving, connecting, open, failed };

  void on_ready(int fd, eventloop::Events ready) override;
  void dial();
  void receive();
  void watch(int fd, eventloop::Events events);

  Parts parts_;
  ReplicationCounters& counters_;
  std::string host_;
  std::shared_ptr<const Resolver::Answer> answer_;
  Stage stage_ = Stage::resolving;
  std::optional<Dialer> dialer_;
  std::optional<Transport> transport_;
  int watched_fd_ = -1;
  eventloop::Events watched_ = eventloop::Events::none;
  std::string received_;
  std::string unsent_;
  std::string error_;
  Clock::Steady last_read_time_;
  bool may_have_more_ = false;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
};

}  // namespace aerie
