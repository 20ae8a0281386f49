#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/time.h"
#include "eventloop/event_loop.h"
#include "protocol/output_buffer.h"
#include "server/cluster/gossip/node.h"
#include "server/net/dialer.h"
#include "server/net/input_buffer.h"
#include "server/net/resolver.h"

namespace aerie::cluster {

class Bus;

// One socket of the bus. It only moves bytes, and leaves their meaning and its own end to the Bus.
class BusLink final : private eventloop::FileHandler {
 public:
  BusLink(Bus& bus, eventloop::EventLoop& loop, LinkId link_id, Time now)
      : id(link_id), created(now), bus_(bus), loop_(loop) {}
  BusLink(const BusLink&) = delete;
  BusLink& operator=(const BusLink&) = delete;
  ~BusLink() override { loop_.remove_file(watched_fd_); }

  // One of these two comes first.
  void accept(Transport transport);
  void dial(std::shared_ptr<const Resolver::Answer> answer, Dialer::Options options);
  // Goes on dialing if the addresses have come.
  void advance();
  // Writes what the socket takes. All of these throw a std::exception if the link cannot go on.
  void flush();
  void shut();

  bool is_open() const { return stage_ == Stage::open; }
  bool is_shut() const { return stage_ == Stage::shut; }
  bool is_inbound() const { return is_inbound_; }
  int descriptor() const { return transport_ ? transport_->descriptor() : -1; }

  const LinkId id;
  const Time created;
  // Known once it is connected.
  std::string peer_ip;
  std::string local_ip;
  InputBuffer input;
  protocol::OutputBuffer output;
  bool is_listed_to_flush = false;

 private:
  enum class Stage : std::uint8_t { resolving, dialing, securing, open, shut };

  void on_ready(int fd, eventloop::Events ready) override;
  void go_on_dialing();
  void go_on_securing();
  void adopt(Transport transport);
  void open();
  void receive();
  void watch(int fd, eventloop::Events events);

  Bus& bus_;
  eventloop::EventLoop& loop_;
  Stage stage_ = Stage::resolving;
  bool is_inbound_ = false;
  std::shared_ptr<const Resolver::Answer> answer_;
  Dialer::Options options_;
  std::optional<Dialer> dialer_;
  std::optional<Transport> transport_;
  int watched_fd_ = -1;
  eventloop::Events watched_ = eventloop::Events::none;
};

}  // namespace aerie::cluster
