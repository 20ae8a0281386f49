#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/random.h"
#include "server/cluster/gossip/topology.h"
#include "server/config/settings.h"

namespace aerie::cluster {

// The links of the bus. No call here calls the Member back.
//
// Nothing that is sent may leave until the topology has been saved as it was at the call: a vote or an epoch
// must outlast a crash.
class Network {
 public:
  // The Member then hears of on_connected() or on_closed(). `host` is a number or a name.
  virtual LinkId connect(const std::string& host, int port) = 0;
  // A link that is still connecting queues it.
  virtual void send(std::span<const LinkId> links, const Message& message) = 0;
  virtual void close(LinkId link) = 0;
  virtual std::string peer_ip(LinkId link) const = 0;
  virtual std::string local_ip(LinkId link) const = 0;

 protected:
  ~Network() = default;
};

struct DataState {
  // How far the data is the replication stream's. 0 for a replica that has none of its shard's.
  std::uint64_t offset = 0;
  // For a replica: how long ago it last heard its primary's stream. Nothing if it never has.
  std::optional<std::chrono::milliseconds> age;
  // It has failed to apply a write.
  bool has_diverged = false;
  // For a primary that hands over: no write can follow `offset`.
  bool is_paused = false;
};

// The server that a Member is a part of.
class Host {
 public:
  // It never goes back.
  virtual Time now() const = 0;
  virtual DataState data_state() const = 0;
  // A message that was published on another node.
  virtual void deliver(const Message& message) = 0;

 protected:
  ~Host() = default;
};

// What the parts of a Member share.
struct Environment {
  Time now() const { return host.now(); }
  std::chrono::milliseconds node_timeout() const {
    // So that multiples of it cannot overflow.
    return std::min<std::chrono::milliseconds>(settings.cluster_node_timeout, std::chrono::days(30));
  }
  Node& myself() const { return topology.myself(); }

  const Settings& settings;
  Topology& topology;
  Network& network;
  Host& host;
  Random& random;
};

}  // namespace aerie::cluster
