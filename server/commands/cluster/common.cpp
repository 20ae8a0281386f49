#include "server/commands/cluster/common.h"

#include <fmt/core.h>

namespace aerie::cluster {

Handler in_cluster(Cluster* cluster, void (*handler)(Call&, Cluster&)) {
  return [cluster, handler](Call& call) {
    if (!cluster) return call.fail_on_return(disabled_error);
    handler(call, *cluster);
    if (call.command.is(CommandFlag::admin)) cluster->settle();
  };
}

Slot to_slot(std::string_view word) {
  const std::optional<Slot> slot = parse_slot(word);
  if (!slot) fail("ERR Invalid or out of range slot");
  return *slot;
}

SlotSet to_slot_ranges(Arguments words) {
  SlotSet slots;
  for (std::size_t at = 0; at < words.size(); at += 2) {
    const Slot first = to_slot(words[at]);
    const Slot last = to_slot(words[at + 1]);
    if (first > last)
      fail(fmt::format("ERR start slot number {} is greater than end slot number {}", first, last));
    if (slots.next(first) <= last)
      fail(fmt::format("ERR Slot {} specified multiple times", slots.next(first)));
    slots.insert({first, last});
  }
  return slots;
}

Node& to_node(const Cluster& cluster, std::string_view id, std::string_view error) {
  Node* node = cluster.topology.find(id);
  if (!node) fail(std::string(error).append(excerpt(id, 128)));
  return *node;
}

}  // namespace aerie::cluster
