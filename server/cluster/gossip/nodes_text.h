#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/cluster/gossip/codec.h"
#include "server/cluster/gossip/topology.h"

// A topology as lines of text, which CLUSTER NODES and nodes.conf share with Redis:
//
//   ID IP:port@bus-port[,hostname[,name=value...]] flags primary ping-sent pong-received epoch link slots...
//
// The file alone has the named values, and ends with `vars currentEpoch N lastVoteEpoch N`.
namespace aerie::cluster {

// For CLUSTER NODES and REPLICAS: a line for each of `nodes`, without its end.
std::vector<std::string> describe(const Topology& topology, std::span<Node* const> nodes,
                                  FirstPort first_port);

std::string file_text_of(const Topology& topology, FirstPort first_port);
// Throws a std::runtime_error with the line and the cause.
Topology parse_nodes_file(std::string_view text, FirstPort first_port);

}  // namespace aerie::cluster
