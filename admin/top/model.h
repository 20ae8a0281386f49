#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "admin/top/sample.h"

namespace aerie::admin::top {

struct Failure {
  std::string cause;
};

// What has been heard of a node since the last time.
struct News {
  std::optional<std::variant<Sample, Failure>> outcome;
  std::optional<KeySurvey> survey;
};

// One interval of the sparklines, with times in seconds. What was not measured leaves a gap.
struct Point {
  std::optional<double> requests;
  std::optional<double> round_trip;
  std::optional<double> command_time;
};
// The latest is last.
using History = std::deque<Point>;

// The trouble of a node that is late, but whose connection has not failed yet.
inline constexpr const char* overdue = "no answer";

struct Node {
  // By its own word, or else by the cluster's.
  bool is_replica() const {
    return sample && sample->status ? sample->status->is_replica : member && member->is_replica;
  }

  Address address;
  std::optional<ClusterMember> member;
  // Only while it answers. Otherwise `trouble` says why not, once that is known.
  std::optional<Sample> sample;
  std::string trouble;
  KeySurvey survey{{.note = measuring}, {.note = measuring}};
  History history;
  TimePoint last_heard;
  // Since the last point, so that a stall between two points is not lost.
  Seconds worst_round_trip{};
};

// The nodes, what they have said, and which of them the user looks at: one, or the total of a cluster.
class Model {
 public:
  // Each costs two threads and two connections.
  static constexpr std::size_t max_nodes = 256;
  static constexpr std::size_t max_points = 512;

  // `seed` is the URL's server.
  Model(Address seed, std::chrono::milliseconds interval, TimePoint now);

  void receive(const Address& address, News news, TimePoint now);
  // Notices the nodes that have fallen silent, and those that have joined or left the cluster.
  void update_nodes(TimePoint now);
  // Once in each interval.
  void add_point();

  const std::vector<Node>& nodes() const { return nodes_; }
  const Node* find(const Address& address) const;
  bool is_cluster() const { return nodes_.front().member.has_value(); }
  // Why some nodes of a cluster are not there.
  std::string missing_nodes_note() const;

  // Null for the total.
  const Node* selected() const;
  // Goes round the total and the nodes, forward or back.
  void move_selection(int steps);
  bool shows(const Address& address) const { return !selected() || selected()->address == address; }
  // The total counts a shard's data once.
  bool shows_data_of(const Node& node) const { return selected() ? selected() == &node : !node.is_replica(); }
  const History& history() const { return selected() ? selected()->history : total_history_; }

 private:
  void follow(const std::vector<ClusterMember>& members, TimePoint now);

  Address seed_;
  // Kept while the seed is down, so that it is not added again under the cluster's address for it.
  std::string seed_id_;
  std::chrono::milliseconds interval_;
  // Never empty.
  std::vector<Node> nodes_;
  std::size_t member_count_ = 0;
  std::optional<Address> selection_;
  History total_history_;
};

}  // namespace aerie::admin::top
