#include "server/cluster/gossip/failure_detector.h"

#include <algorithm>
#include <utility>

#include "server/process/log.h"

namespace aerie::cluster {

using namespace std::chrono_literals;

void FailureDetector::on_pong(Node& node) {
  node.pong_received = env_.now();
  node.ping_sent.reset();
  // A primary stays failed for long enough that its replicas can finish their election.
  const bool may_be_replaced = node.is_voter() && env_.now() - node.failed_at <= 2 * env_.node_timeout();
  if (!node.is_failing() || (node.is(NodeFlag::failed) && may_be_replaced)) return;
  if (node.is(NodeFlag::failed)) {
    log::notice("Clear FAIL state for node {}: it is reachable again", node.id.view());
    env_.topology.note_change();
  }
  node.flags = without(node.flags, NodeFlag::suspected | NodeFlag::failed);
}

void FailureDetector::on_gossip(const Node& sender, Node& subject, const Gossip& gossip) {
  const bool is_accused = has(gossip.flags, NodeFlag::suspected | NodeFlag::failed);
  std::erase_if(subject.failure_reports,
                [&](const Node::FailureReport& report) { return report.reporter == &sender; });
  if (is_accused && sender.is_voter()) {
    subject.failure_reports.push_back({&sender, env_.now()});
    declare_if_agreed(subject);
  }
  // Another node's pong saves this one a ping, unless there is something to learn from the answer.
  const bool is_role_known =
      has(gossip.flags, NodeFlag::replica) ? subject.primary != nullptr : subject.is_primary();
  // The sender's clock may be a little ahead.
  if (!is_accused && is_role_known && !subject.ping_sent && count_reports(subject) == 0 &&
      gossip.pong_received <= env_.now() + 500ms)
    subject.pong_received = std::max(subject.pong_received, gossip.pong_received);
}

void FailureDetector::on_declared_failed(Node& node) {
  if (node.is(NodeFlag::myself | NodeFlag::failed)) return;
  log::notice("FAIL message received about {}", node.id.view());
  set_failed(node);
}

void FailureDetector::tick() {
  const Time now = env_.now();
  bool has_news = false;
  messenger_.failing.clear();
  for (Node* node : env_.topology.nodes()) {
    // A busy link may delay the pong, so any message is a sign of life.
    const bool is_silent =
        node->ping_sent && now - std::max(*node->ping_sent, node->last_heard) > env_.node_timeout();
    if (is_silent && !node->is_failing() && !node->is(NodeFlag::handshake)) {
      node->flags |= NodeFlag::suspected;
      declare_if_agreed(*node);
      has_news |= node->is(NodeFlag::suspected) && node->is_voter();
    }
    if (node->is(NodeFlag::suspected) || (node->is(NodeFlag::failed) && node->is_voter()))
      messenger_.failing.push_back(node->id);
  }
  // Otherwise the reports that start a failover would take up to half a node timeout to meet.
  if (has_news && env_.myself().is_voter())
    messenger_.broadcast_pong([](const Node& node) { return node.is_voter() && !node.is_failing(); });
}

std::size_t FailureDetector::count_reports(Node& node) const {
  if (node.failure_reports.empty()) return 0;
  const Time oldest = env_.now() - 2 * env_.node_timeout();
  std::erase_if(node.failure_reports, [oldest](const Node::FailureReport& report) {
    return report.time < oldest || !report.reporter->is_voter();
  });
  return node.failure_reports.size();
}

void FailureDetector::declare_if_agreed(Node& node) {
  if (!node.is(NodeFlag::suspected) ||
      count_reports(node) + env_.myself().is_voter() < env_.topology.quorum())
    return;
  log::notice("Marking node {} as failing (quorum reached)", node.id.view());
  set_failed(node);
  Message message = messenger_.compose(MessageType::fail);
  message.subject = node.id;
  messenger_.broadcast(message);
}

void FailureDetector::set_failed(Node& node) const {
  node.flags = without(node.flags, NodeFlag::suspected) | NodeFlag::failed;
  node.failed_at = env_.now();
  env_.topology.note_change();
}

void FailureDetector::update_cluster_state() {
  std::size_t voters = 0;
  std::size_t reachable = 0;
  std::size_t served_slots = 0;
  for (const Node* node : env_.topology.nodes()) {
    voters += node->is_voter();
    reachable += node->is_voter() && !node->is_failing();
    if (!node->is(NodeFlag::failed)) served_slots += node->slot_count;
  }
  const bool has_majority = reachable > voters / 2;
  const bool is_covered = served_slots == slot_count || !env_.settings.cluster_require_full_coverage;
  const bool must_wait = must_wait_before_serving(has_majority || voters == 0);
  const bool is_up = has_majority && is_covered && !must_wait;
  if (std::exchange(messenger_.cluster_is_up, is_up) != is_up)
    log::notice("Cluster state changed: {}", is_up ? "ok" : "fail");
}

// A primary that has been away may have been replaced, and gives the others time to tell it so.
bool FailureDetector::must_wait_before_serving(bool has_majority) {
  const Time now = env_.now();
  if (!serves_from_) serves_from_ = env_.topology.nodes().size() > 1 ? now + 2s : now;
  if (!has_majority)
    serves_from_ = std::max(*serves_from_, now + std::clamp(env_.node_timeout(), 500ms, 5000ms));
  return env_.myself().is_primary() && now < *serves_from_;
}

}  // namespace aerie::cluster
