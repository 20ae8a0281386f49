#include "admin/top/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "admin/top/summary.h"

namespace aerie::admin::top {
namespace {

using namespace std::chrono_literals;

void append(History& history, const Point& point) {
  history.push_back(point);
  if (history.size() > Model::max_points) history.pop_front();
}

// A node that has been taken out of the cluster lists only itself, or all that it used to know. So this is a
// list of the length that most nodes give, or of the greater length in a tie.
std::vector<ClusterMember> agreed_members(const std::vector<Node>& nodes) {
  std::map<std::size_t, int> votes;
  std::pair<int, std::size_t> lead;
  const Node* leader = nullptr;
  for (const Node& node : nodes) {
    const std::size_t length = node.sample ? node.sample->cluster.members.rows.size() : 0;
    if (length == 0) continue;
    if (const std::pair score(++votes[length], length); score > lead) {
      lead = score;
      leader = &node;
    }
  }
  return leader ? leader->sample->cluster.members.rows : std::vector<ClusterMember>();
}

}  // namespace

Model::Model(Address seed, std::chrono::milliseconds interval, TimePoint now)
    : seed_(std::move(seed)), interval_(interval), nodes_{{.address = seed_, .last_heard = now}} {}

void Model::receive(const Address& address, News news, TimePoint now) {
  const auto node = std::ranges::find(nodes_, address, &Node::address);
  if (node == nodes_.end()) return;
  if (news.survey) node->survey = std::move(*news.survey);
  if (!news.outcome) return;
  if (const auto* failure = std::get_if<Failure>(&*news.outcome)) {
    node->sample.reset();
    node->trouble = failure->cause;
    return;
  }
  const Sample& sample = node->sample.emplace(std::get<Sample>(std::move(*news.outcome)));
  node->trouble.clear();
  node->last_heard = now;
  node->worst_round_trip = std::max(node->worst_round_trip, sample.round_trip);
  if (address == seed_ && !sample.cluster.my_id.empty()) seed_id_ = sample.cluster.my_id;
}

void Model::update_nodes(TimePoint now) {
  for (Node& node : nodes_) {
    if (node.trouble.empty() && now - node.last_heard > interval_ * 3 / 2 + 1s) {
      node.sample.reset();
      node.trouble = overdue;
    }
  }
  if (const std::vector<ClusterMember> members = agreed_members(nodes_); !members.empty())
    follow(members, now);
}

void Model::follow(const std::vector<ClusterMember>& members, TimePoint now) {
  std::vector<Node> former = std::exchange(nodes_, {});
  member_count_ = members.size();
  for (const ClusterMember& member : members) {
    if (nodes_.size() == max_nodes) break;
    const Address& address = member.id == seed_id_ ? seed_ : member.address;
    // A node that has come back with a new ID is listed twice, until the old one is forgotten.
    if (find(address)) continue;
    const auto known = std::ranges::find(former, address, &Node::address);
    nodes_.push_back(known != former.end() ? std::move(*known) : Node{.address = address, .last_heard = now});
    nodes_.back().member = member;
  }
  if (selection_ && !find(*selection_)) selection_.reset();
}

void Model::add_point() {
  std::optional<Rates> total;
  std::optional<double> worst;
  for (Node& node : nodes_) {
    const Seconds worst_of_node = std::exchange(node.worst_round_trip, {});
    if (!node.sample) {
      append(node.history, {});
      continue;
    }
    const double round_trip = std::max(worst_of_node, node.sample->round_trip).count();
    append(node.history, point_of(node.sample->rates, round_trip));
    add(total, node.sample->rates);
    worst = std::max(worst.value_or(0), round_trip);
  }
  append(total_history_, point_of(total, worst));
}

const Node* Model::find(const Address& address) const {
  const auto node = std::ranges::find(nodes_, address, &Node::address);
  return node == nodes_.end() ? nullptr : &*node;
}

std::string Model::missing_nodes_note() const {
  if (member_count_ > max_nodes)
    return fmt::format("Only {} of {} nodes are watched.", max_nodes, member_count_);
  const std::optional<Sample>& sample = nodes_.front().sample;
  return !is_cluster() && sample ? sample->cluster.members.note : "";
}

const Node* Model::selected() const {
  if (!is_cluster()) return &nodes_.front();
  return selection_ ? find(*selection_) : nullptr;
}

void Model::move_selection(int steps) {
  if (!is_cluster()) return;
  // The total is at 0.
  const std::ptrdiff_t places = std::ssize(nodes_) + 1;
  const std::ptrdiff_t from = selected() ? selected() - nodes_.data() + 1 : 0;
  const auto to = static_cast<std::size_t>(((from + steps) % places + places) % places);
  selection_ = to == 0 ? std::nullopt : std::optional(nodes_[to - 1].address);
}

}  // namespace aerie::admin::top
