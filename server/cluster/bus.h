#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "server/cluster/bus_link.h"
#include "server/cluster/gossip/codec.h"
#include "server/cluster/gossip/member.h"
#include "server/net/listener.h"
#include "server/process/log_throttle.h"
#include "server/session/sessions.h"

namespace aerie::cluster {

// The Member's network, on real sockets. Messages reach it as they are read. What it sends waits for flush().
class Bus final : public Network {
 public:
  struct Parts {
    const Settings& settings;
    eventloop::EventLoop& loop;
    const Clock& clock;
    const TlsContexts& tls;
    Sessions& sessions;
  };

  // It does not use `member` before listen() or connect().
  Bus(const Parts& parts, Member& member);
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;
  ~Bus();

  // Throws a std::runtime_error with the cause.
  void listen(int port);
  void flush();
  void tick();

  void close(LinkId link) override;
  const BusLink* find(LinkId link) const;
  std::size_t memory() const;

  // While false, nodes that connect are turned away.
  bool is_accepting = false;
  // For DEBUG: messages of this type are dropped unread.
  std::optional<MessageType> dropped_type;
  std::uint64_t links_over_limit = 0;

 private:
  friend BusLink;

  LinkId connect(const std::string& host, int port) override;
  void send(std::span<const LinkId> links, const Message& message) override;
  std::string peer_ip(LinkId link) const override;
  std::string local_ip(LinkId link) const override;

  BusLink& add_link();
  void accept(eventloop::FileDescriptor socket);
  void on_open(BusLink& link);
  void on_input(BusLink& link);
  void flush_soon(BusLink& link);
  void enforce_output_limit(const BusLink& link);
  void fail(BusLink& link, const std::exception& error);
  void remove_shut_links();

  Parts parts_;
  Member& member_;
  Resolver resolver_;
  Listener listener_;
  // The bytes of the long messages that several links refer to.
  std::size_t shared_bytes_ = 0;
  std::map<LinkId, std::unique_ptr<BusLink>> links_;
  std::vector<LinkId> to_flush_;
  std::vector<LinkId> to_remove_;
  std::uint64_t last_id_ = 0;
  // How many links the loop and the limit on open files have been given room for.
  std::size_t reserved_links_ = 0;
  LogThrottle warnings_{std::chrono::seconds(5)};
};

inline FirstPort first_port_of(const Settings& settings) {
  return settings.tls_cluster ? FirstPort::tls : FirstPort::plain;
}

}  // namespace aerie::cluster
