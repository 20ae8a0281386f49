#pragma once

#include <cstddef>
#include <optional>

#include "server/cluster/gossip/messenger.h"

namespace aerie::cluster {

// Suspects a node that does not answer within the node timeout, and declares it failed once a majority of the
// voters does. From that follows whether the cluster is up.
class FailureDetector {
 public:
  FailureDetector(const Environment& environment, Messenger& messenger)
      : env_(environment), messenger_(messenger) {}

  void on_pong(Node& node);
  // What a known node says of another.
  void on_gossip(const Node& sender, Node& subject, const Gossip& gossip);
  void on_declared_failed(Node& node);
  void tick();

  // Of the recent ones.
  std::size_t count_reports(Node& node) const;
  // After any change of the topology.
  void update_cluster_state();

 private:
  void declare_if_agreed(Node& node);
  void set_failed(Node& node) const;
  bool must_wait_before_serving(bool has_majority);

  const Environment& env_;
  Messenger& messenger_;
  std::optional<Time> serves_from_;
};

}  // namespace aerie::cluster
