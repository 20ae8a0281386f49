#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/cluster/gossip/member.h"

namespace aerie::test {

// Many Members on a network and a clock that a seed decides. Like the server, each saves its topology before
// what it has sent leaves, and starts from that file after a crash.
class SimulatedCluster {
 public:
  using Duration = std::chrono::milliseconds;

  struct Faults {
    std::uint64_t lost_percent = 0;
    std::uint64_t repeated_percent = 0;
    // Messages overtake each other, also on one link.
    std::uint64_t late_percent = 0;
    Duration longest_delay{0};
    // Of the saves, half just before and half just after.
    std::uint64_t crash_percent = 0;
  };

  struct Plan {
    std::uint64_t seed = 1;
    std::size_t shards = 3;
    std::size_t replicas_per_shard = 1;
    Duration node_timeout{2000};
    // Without, nothing is encoded or saved, and so no node can come back.
    bool is_faithful = true;
  };

  // Each node is told to meet the first, as redis-cli does.
  explicit SimulatedCluster(const Plan& plan);
  ~SimulatedCluster();

  void run_for(Duration time);
  // Gives how long it took, or nothing if `limit` has passed.
  std::optional<Duration> run_until(const std::function<bool()>& is_done, Duration limit);

  std::size_t size() const { return machines_.size(); }
  bool is_up(std::size_t index) const;
  // These two are for a node that is up.
  cluster::Member& member(std::size_t index);
  const cluster::Topology& topology(std::size_t index) const;
  void crash(std::size_t index);
  void restart(std::size_t index);
  // Nodes reach only those on their own side. All start on side 0.
  void put_on_side(std::size_t index, int side);

  // Whether the nodes that are up know each other, agree on every slot and role, and take the cluster to be
  // up.
  bool has_converged() const;

  Faults faults;
  // What the protocol must never let happen, as far as it has.
  std::vector<std::string> violations;
  std::size_t elections_won = 0;
  std::uint64_t bytes_sent = 0;

 private:
  class Machine;
  struct LinkEnd {
    Machine* machine = nullptr;
    Machine* far_machine = nullptr;
    cluster::LinkId far_end{};
    bool is_open = false;
  };

  void after(Duration delay, std::function<void()> event) { events_.emplace(now_ + delay, std::move(event)); }
  bool happens(std::uint64_t percent) { return percent > 0 && random_.below(100) < percent; }
  LinkEnd& end(cluster::LinkId link) { return ends_[static_cast<std::size_t>(link)]; }
  cluster::LinkId add_end(Machine& machine, Machine& far_machine);
  void complete_connection(cluster::LinkId link);
  void close(cluster::LinkId link);
  void transmit(cluster::LinkId link, const std::shared_ptr<const cluster::Message>& message);
  void tick(Machine& machine);
  void end_turn(Machine& machine);
  void note_win(const cluster::Node& winner);
  void note_vote(const cluster::Node& voter, cluster::Epoch epoch);
  bool agrees(const cluster::Topology& one, const cluster::Topology& other) const;

  Plan plan_;
  aerie::Random random_;
  Settings settings_;
  Time now_{std::chrono::days(20'000)};
  std::multimap<Time, std::function<void()>> events_;
  std::vector<std::unique_ptr<Machine>> machines_;
  std::vector<LinkEnd> ends_{1};
  std::set<std::pair<cluster::NodeId, cluster::Epoch>> votes_;
  std::map<cluster::Epoch, cluster::NodeId> winners_;
  // A primary that has been replaced, and does not know it, still votes. Two majorities then need not share a
  // node, which Redis's protocol accepts and mends as a collision of epochs.
  std::map<cluster::NodeId, cluster::NodeId> last_winner_by_shard_;
  std::set<cluster::Epoch> epochs_with_replaced_voters_;
};

}  // namespace aerie::test
