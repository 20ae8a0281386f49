#include "server/cluster/gossip/nodes_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "base/numbers.h"
#include "base/text.h"
#include "server/config/node_names.h"

namespace aerie::cluster {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::array<std::pair<NodeFlag, std::string_view>, 8> flag_names{
    {{NodeFlag::myself, "myself"},
     {NodeFlag::primary, "master"},
     {NodeFlag::replica, "slave"},
     {NodeFlag::suspected, "fail?"},
     {NodeFlag::failed, "fail"},
     {NodeFlag::handshake, "handshake"},
     {NodeFlag::no_address, "noaddr"},
     {NodeFlag::no_failover, "nofailover"}}};

enum class Audience : bool { client, file };

std::string text_of(NodeFlag flags) {
  std::string text;
  for (const auto& [flag, name] : flag_names) {
    if (has(flags, flag)) text.append(text.empty() ? "" : ",").append(name);
  }
  return text.empty() ? "noflags" : text;
}

std::string address_text(const Node& node, FirstPort first_port, Audience audience) {
  const Address& address = node.address;
  const bool is_tls = first_port == FirstPort::tls;
  std::string text =
      fmt::format("{}:{}@{}", address.ip, is_tls ? address.tls_port : address.port, address.bus_port);
  if (audience == Audience::client) return node.hostname.empty() ? text : text + ',' + node.hostname;
  text += fmt::format(",{},{}-port={}", node.hostname, is_tls ? "tcp" : "tls",
                      is_tls ? address.port : address.tls_port);
  if (!node.name.empty()) text += ",nodename=" + node.name;
  return text.append(",shard-id=").append(node.shard.view());
}

// In one pass, since there may be a thousand nodes.
std::unordered_map<const Node*, std::string> slot_texts(const Topology& topology) {
  std::unordered_map<const Node*, std::string> texts;
  topology.for_each_range([&](const Node& owner, SlotRange range) {
    texts[&owner] += range.first == range.last ? fmt::format(" {}", range.first)
                                               : fmt::format(" {}-{}", range.first, range.last);
  });
  std::string& own = texts[&topology.myself()];
  for (const auto& [slot, node] : topology.migrating) own += fmt::format(" [{}->-{}]", slot, node->id.view());
  for (const auto& [slot, node] : topology.importing) own += fmt::format(" [{}-<-{}]", slot, node->id.view());
  return texts;
}

std::vector<std::string> lines_of(const Topology& topology, std::span<Node* const> nodes,
                                  FirstPort first_port, Audience audience) {
  auto slots = slot_texts(topology);
  std::vector<std::string> lines;
  for (const Node* node : nodes) {
    if (audience == Audience::file && node->is(NodeFlag::handshake)) continue;
    lines.push_back(fmt::format(
        "{} {} {} {} {} {} {} {}{}", node->id.view(), address_text(*node, first_port, audience),
        text_of(node->flags), node->primary ? node->primary->id.view() : "-",
        node->ping_sent.value_or(Time()).time_since_epoch().count(),
        node->pong_received.time_since_epoch().count(), node->head().config_epoch,
        node->is_connected || node->is(NodeFlag::myself) ? "connected" : "disconnected", slots[node]));
  }
  return lines;
}

void require(bool holds, const char* cause) {
  if (!holds) throw std::runtime_error(cause);
}

Words split(std::string_view text, std::string_view separators) {
  Words parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::int64_t to_number(std::string_view word, std::int64_t highest, const char* cause) {
  const std::int64_t number = parse_integer(word).value_or(-1);
  require(number >= 0 && number <= highest, cause);
  return number;
}

int to_port(std::string_view word) {
  return static_cast<int>(to_number(word, UINT16_MAX, "a port is not valid"));
}
Epoch to_epoch(std::string_view word) {
  return static_cast<Epoch>(to_number(word, INT64_MAX, "an epoch is not valid"));
}
Slot to_slot(std::string_view word) {
  return static_cast<Slot>(to_number(word, slot_count - 1, "a slot is not valid"));
}

NodeId to_id(std::string_view word) {
  const std::optional<NodeId> id = NodeId::parse(word);
  if (!id) throw std::runtime_error("an ID is not 40 lower-case letters or digits");
  return *id;
}

NodeFlag to_flags(std::string_view word) {
  NodeFlag flags = NodeFlag::none;
  for (const std::string_view name : split(word, ",")) {
    const auto* const found =
        std::ranges::find_if(flag_names, [&](const auto& one) { return is_keyword(name, one.second); });
    require(found != flag_names.end() || is_keyword(name, "noflags"), "a flag is unknown");
    if (found != flag_names.end()) flags |= found->first;
  }
  require(!has_all(flags, NodeFlag::primary | NodeFlag::replica), "a node has two roles");
  return flags;
}

class Parser {
 public:
  Parser(std::string_view text, FirstPort first_port) : first_port_(first_port) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    for (const std::string_view line : split(text, "\n"))
      std::erase(lines_.emplace_back(split(line, " \t\r")), "");
  }

  Topology parse() {
    std::optional<NodeId> own_id;
    for_each_node_line([&](const Words& words) {
      if (!has(to_flags(words[2]), NodeFlag::myself)) return;
      require(!std::exchange(own_id, to_id(words[0])), "a second node is marked 'myself'");
    });
    if (!own_id) throw std::runtime_error("no node is marked 'myself'");
    Topology topology(*own_id, *own_id);
    // Lines refer to later ones.
    for_each_node_line([&](const Words& words) { add_node(topology, words); });
    for_each_node_line([&](const Words& words) { set_role(topology, words); });
    for_each_node_line([&](const Words& words) { set_slots(topology, words); });
    set_epochs(topology);
    return topology;
  }

 private:
  static constexpr std::size_t first_slot_word = 8;

  template <class Take>
  void for_each_line(Take take) const {
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      try {
        if (!lines_[index].empty()) take(lines_[index]);
      } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("line {}: {}", index + 1, error.what()));
      }
    }
  }

  template <class Take>
  void for_each_node_line(Take take) const {
    for_each_line([&](const Words& words) {
      if (is_keyword(words[0], "vars")) return;
      require(words.size() >= first_slot_word, "it has too few words for a node");
      take(words);
    });
  }

  static Node& known(const Topology& topology, std::string_view id) {
    Node* node = topology.find(to_id(id));
    require(node != nullptr, "it refers to a node that has no line");
    return *node;
  }

  void add_node(Topology& topology, const Words& words) const {
    const NodeFlag flags = to_flags(words[2]);
    const NodeId id = to_id(words[0]);
    require(has(flags, NodeFlag::myself) || !topology.find(id), "a node comes twice");
    Node& node = has(flags, NodeFlag::myself) ? topology.myself() : topology.add(id, NodeFlag::none);
    // Suspicion does not outlast a restart.
    node.flags = without(flags, NodeFlag::suspected);
    if (!node.is_replica()) node.config_epoch = to_epoch(words[6]);
    read_address(node, split(words[1], ","));
  }

  void read_address(Node& node, const Words& parts) const {
    const std::size_t colon = parts[0].rfind(':');
    require(colon != std::string_view::npos && is_node_ip(parts[0].substr(0, colon)),
            "an address is not valid");
    const Words ports = split(parts[0].substr(colon + 1), "@");
    Address& address = node.address = {.ip = std::string(parts[0].substr(0, colon))};
    address.bus_port = ports.size() > 1 ? to_port(ports[1]) : to_port(ports[0]) + bus_port_offset;
    if (parts.size() > 1) node.hostname = parts[1];
    bool is_tls = first_port_ == FirstPort::tls;
    for (const std::string_view part : std::span(parts).subspan(std::min<std::size_t>(parts.size(), 2))) {
      const Words pair = split(part, "=");
      require(pair.size() == 2, "a named value has no '='");
      if (pair[0] == "shard-id") node.shard = to_id(pair[1]);
      if (pair[0] == "nodename") node.name = pair[1];
      if (pair[0] != "tcp-port" && pair[0] != "tls-port") continue;
      // The named port is the other one, whatever `tls-cluster` says by now.
      is_tls = pair[0] == "tcp-port";
      (is_tls ? address.port : address.tls_port) = to_port(pair[1]);
    }
    (is_tls ? address.tls_port : address.port) = to_port(ports[0]);
    require(is_hostname(node.hostname), "a host name is not valid");
    if (!is_node_name(node.name)) node.name.clear();
  }

  static void set_role(Topology& topology, const Words& words) {
    if (words[3] == "-") return;
    require(words[3] != words[0], "a node is its own master");
    topology.make_replica(known(topology, words[0]), &known(topology, words[3]));
  }

  static void set_slots(Topology& topology, const Words& words) {
    Node& node = known(topology, words[0]);
    for (const std::string_view word : std::span(words).subspan(first_slot_word)) {
      const Words parts = split(word, "-");
      if (word.starts_with('[')) {
        require(parts.size() == 3 && (parts[1] == ">" || parts[1] == "<") && word.ends_with(']'),
                "a migration is not valid");
        auto& open_slots = parts[1] == ">" ? topology.migrating : topology.importing;
        open_slots[to_slot(parts[0].substr(1))] = &known(topology, parts[2].substr(0, parts[2].size() - 1));
        continue;
      }
      require(parts.size() <= 2 && to_slot(parts.front()) <= to_slot(parts.back()),
              "a range of slots is not valid");
      for (Slot slot = to_slot(parts.front()), last = to_slot(parts.back()); slot <= last; ++slot) {
        require(!topology.owner(slot), "a slot has two owners");
        if (!node.is_replica()) topology.assign(slot, &node);
      }
    }
  }

  void set_epochs(Topology& topology) const {
    std::optional<Epoch> last_vote;
    for_each_line([&](const Words& words) {
      if (!is_keyword(words[0], "vars")) return;
      require(words.size() % 2 == 1, "a name has no value");
      for (std::size_t at = 1; at < words.size(); at += 2) {
        if (is_keyword(words[at], "currentEpoch")) topology.current_epoch = to_epoch(words[at + 1]);
        if (is_keyword(words[at], "lastVoteEpoch")) last_vote = to_epoch(words[at + 1]);
      }
    });
    // Without it, this node might vote twice in an epoch.
    if (!last_vote)
      throw std::runtime_error("it ends before the line 'vars currentEpoch ... lastVoteEpoch ...'");
    topology.last_vote_epoch = *last_vote;
    topology.current_epoch = topology.highest_epoch();
  }

  FirstPort first_port_;
  std::vector<Words> lines_;
};

}  // namespace

std::vector<std::string> describe(const Topology& topology, std::span<Node* const> nodes,
                                  FirstPort first_port) {
  return lines_of(topology, nodes, first_port, Audience::client);
}

std::string file_text_of(const Topology& topology, FirstPort first_port) {
  std::string text;
  for (const std::string& line : lines_of(topology, topology.nodes(), first_port, Audience::file))
    text.append(line) += '\n';
  return text + fmt::format("vars currentEpoch {} lastVoteEpoch {}\n", topology.current_epoch,
                            topology.last_vote_epoch);
}

Topology parse_nodes_file(std::string_view text, FirstPort first_port) {
  return Parser(text, first_port).parse();
}

}  // namespace aerie::cluster
