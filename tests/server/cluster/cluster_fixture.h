#pragma once

#include <string>

#include "server/subsystems.h"
#include "tests/server/persistence/persistence_fixture.h"

namespace aerie::test {

// One node of a cluster whose others are only lines in its nodes.conf. No server can be at their bus port 0.
//
// {b} and {c} are tags of this node's slots 3300 and 7365, and {a} is of the other primary's 15495.
class ClusterTest : public PersistenceTest {
 protected:
  inline static const std::string my_id = std::string(40, 'a');
  inline static const std::string other_id = std::string(40, 'b');

  static std::string nodes_file(const std::string& my_role = "master -",
                                const std::string& my_slots = "0-8191",
                                const std::string& other_slots = "8192-16383") {
    return my_id + " 127.0.0.1:6379@0 myself," + my_role + " 0 0 1 connected " + my_slots + "\n" + other_id +
           " 127.0.0.1:7001@0 master - 0 0 2 connected " + other_slots +
           "\nvars currentEpoch 2 lastVoteEpoch 0\n";
  }

  ClusterTest() { start_with(nodes_file()); }

  void start_with(const std::string& nodes, const std::string& settings = "") {
    MemoryDisk files;
    files.put("./nodes.conf", nodes);
    start_from(files, settings);
  }
  void start_from(const MemoryDisk& files, const std::string& settings = "") {
    start_on(files, "cluster-enabled yes\ncluster-node-timeout 3600000\n" + settings);
    pass(100ms);
    pass(2100ms);
  }
  void pass(std::chrono::milliseconds time) {
    advance(time);
    cluster().settle();
  }
  cluster::Cluster& cluster() { return *core().subsystems->cluster; }

  // As if the other primary had won them.
  void lose(Slot slot) {
    cluster::Message update{.subject = cluster::NodeId::parse(other_id).value()};
    const cluster::Node& other = *cluster().topology.find(other_id);
    update.subject_claim = {other.config_epoch + 1, cluster().topology.slots_of(other)};
    update.subject_claim.slots.insert(slot);
    cluster().member.claims.on_update(update);
    cluster().settle();
  }
};

}  // namespace aerie::test
