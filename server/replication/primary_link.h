#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "eventloop/events.h"
#include "server/net/input_buffer.h"
#include "server/net/resolver.h"
#include "server/net/transport.h"
#include "server/replication/parts.h"
#include "server/session/session.h"

namespace aerie {

// A replica's socket to its primary. It connects and collects input, and calls nothing back: its owner looks
// at it at the end of each turn. After a failure it only has an error().
class Uplink final : private eventloop::FileHandler {
 public:
  Uplink(const ReplicationParts& parts, ReplicationCounters& counters,
         std::shared_ptr<const Resolver::Answer> answer);
  Uplink(const Uplink&) = delete;
  Uplink& operator=(const Uplink&) = delete;
  ~Uplink() override;

  // Starts connecting, once the addresses are known.
  void advance();
  // Reads without waiting for the loop, if the last read has probably left something. Whether any came.
  bool receive_more();
  bool is_open() const { return stage_ == Stage::open; }
  const std::string& error() const { return error_; }
  void fail(std::string_view cause);

  // While it does not read, the primary's silence is not held against it.
  void set_reading(bool reads);
  Clock::Steady last_heard() const { return last_heard_; }
  bool has_timed_out() const;
  // For a few bytes at a time. What the socket does not take goes with the next call.
  void send(std::string_view bytes);
  bool has_unsent() const { return !unsent_.empty(); }
  LinkDetails details() const;

  InputBuffer input;

 private:
  enum class Stage : std::uint8_t { resolving, connecting, securing, open, failed };

  void on_ready(int fd, eventloop::Events ready) override;
  void connect_next(int last_error);
  bool bind_source(int socket) const;
  void finish_connecting();
  void secure();
  void receive();
  void watch(int fd, eventloop::Events events);

  const ReplicationParts& parts_;
  ReplicationCounters& counters_;
  std::shared_ptr<const Resolver::Answer> answer_;
  const addrinfo* next_address_ = nullptr;
  Stage stage_ = Stage::resolving;
  eventloop::FileDescriptor connecting_;
  std::optional<Transport> transport_;
  int watched_fd_ = -1;
  eventloop::Events watched_ = eventloop::Events::none;
  std::string received_;
  std::string unsent_;
  std::string error_;
  Clock::Steady last_heard_;
  bool may_have_more_ = false;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
};

}  // namespace aerie
