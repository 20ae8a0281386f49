#pragma once

#include <chrono>
#include <string_view>

#include "server/cluster/bus.h"
#include "server/cluster/duties.h"
#include "server/cluster/nodes_file.h"
#include "server/messaging/pubsub.h"

namespace aerie::cluster {

// Cluster mode. This class joins the folder's parts to the loop, the settings and INFO.
//
//   gossip/     The Member speaks the protocol and keeps the Topology. The Bus is its network, and the
//   NodesFile
//               keeps the topology across restarts.
//   Router      sends clients to the node that has their keys.
//   Duties      has the server follow the topology.
//   migration/  moves slots atomically.
//
// The bus only changes the topology. The server acts on that before it runs another command, and saves it
// before any message or reply leaves.
class Cluster final : private Host {
 public:
  // Throws a std::runtime_error if nodes.conf cannot be used.
  Cluster(const Parts& parts, Info& info);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  // Opens the bus's port. Throws a std::runtime_error with the cause.
  void listen();
  // Once the data is loaded. Until then a primary stays silent, so that its replicas can replace it.
  void start();

  // At the start of each turn, and after a command has changed the topology.
  void settle() {
    member.settle();
    duties_.update();
  }
  // At the end of each turn. `busy` is as for Replication.
  void advance(std::chrono::nanoseconds busy);
  bool has_backlog() const { return migrations.has_backlog(); }
  // Throws a std::runtime_error if nodes.conf cannot be saved, which must stop the server: it would go on
  // serving slots under an epoch that no other node may hear of.
  void before_replies();

  // Throws a std::runtime_error with the cause.
  void save() { file_.save(topology); }
  void publish(PubSub::Kind kind, std::string_view channel, std::string_view payload);
  // In constant time.
  bool is_secret(std::string_view guess) const;
  std::uint64_t offset_of(const Node& node) const;
  // For cursors, which only this process can go on from.
  const std::string& run_mark() const { return run_mark_; }

 private:
  Time now() const override;
  DataState data_state() const override { return duties_.data_state(); }
  void deliver(const Message& message) override;

  void describe_myself();
  void tick();
  bool may_shut_down(ShutdownFlag flags) const;

  Parts parts_;
  // The protocol's clock shows the time of day, but is never set back.
  std::chrono::nanoseconds wall_offset_;
  int bus_port_;
  Random random_{random_seed()};
  NodesFile file_;

 public:
  Topology topology;
  Bus bus;
  Member member;
  Migrations migrations;
  SlotStats slot_stats;

 private:
  Router router_;
  Duties duties_;
  std::string run_mark_ = random_hex(6);
  eventloop::TimerId timer_{};
};

}  // namespace aerie::cluster
