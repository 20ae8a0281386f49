#include "server/cluster/router.h"

#include <fmt/core.h>

#include "server/scripting/scripting.h"

namespace aerie::cluster {
namespace {

bool has_asked(const Session& client) { return client.asking_at == client.commands_processed.get(); }

}  // namespace

std::string_view endpoint_of(const Node& node, const Settings& settings) {
  switch (settings.cluster_preferred_endpoint_type) {
    case EndpointType::ip: return node.address.ip;
    case EndpointType::hostname: return node.hostname.empty() ? "?" : std::string_view(node.hostname);
    case EndpointType::unknown: break;
  }
  return "";
}

bool uses_tls(const Session& client) {
  return client.principal().link && client.principal().link->uses_tls();
}

int port_for(const Session& client, const Node& node) {
  return uses_tls(client) ? node.address.tls_port : node.address.port;
}

struct Router::Keys {
  std::optional<Slot> slot;
  std::string_view first;
  bool cross_slots = false;
  bool are_several = false;
  bool has_shard_channel = false;
  // Counted only while the slot's keys are being moved one by one.
  bool slot_is_open = false;
  std::size_t present = 0;
  std::size_t missing = 0;
};

Router::Keys Router::keys_of(const Request& request) const {
  Keys keys;
  const auto add_all = [&](const Command& command, Arguments arguments) {
    if (command.name == "sunsubscribe") return;
    for_each_key(command, arguments, [&](std::string_view key, bool is_key) {
      keys.has_shard_channel |= command.group == Group::pubsub;
      add_key(keys, key, is_key);
    });
  };
  if (!is_exec(request.command)) {
    add_all(request.command, request.arguments);
    return keys;
  }
  for (const QueuedCommand& queued : request.session.transaction->queue)
    add_all(*queued.command, queued.arguments.view());
  return keys;
}

void Router::add_key(Keys& keys, std::string_view key, bool is_key) const {
  const Slot slot = slot_of(key);
  if (!keys.slot) {
    keys.slot = slot;
    keys.first = key;
    keys.slot_is_open = parts_.topology.migrating.contains(slot) || parts_.topology.importing.contains(slot);
  }
  keys.cross_slots |= slot != keys.slot;
  if (!keys.slot_is_open || !is_key) return;
  keys.are_several |= key != keys.first;
  const store::Entry* entry = parts_.dataset.database(0).find(key);
  ++(entry && !entry->expired_by(parts_.dataset.now()) ? keys.present : keys.missing);
}

Router::Route Router::route(const Request& request, bool is_asking) const {
  const Settings& settings = parts_.settings;
  const Keys keys = keys_of(request);
  if (!keys.slot) return {};
  const Node& myself = parts_.topology.myself();
  const Node* owner = parts_.topology.owner(*keys.slot);
  if (!owner) return {Outcome::unassigned};
  if (keys.cross_slots) return {Outcome::cross_slot};
  if (!parts_.member.is_cluster_up()) {
    if (!(keys.has_shard_channel ? settings.cluster_allow_pubsubshard_when_down
                                 : settings.cluster_allow_reads_when_down))
      return {Outcome::down};
    if (request.is(CommandFlag::write)) return {Outcome::down_for_writes};
  }
  if (keys.slot_is_open) return route_open_slot(request, keys, *keys.slot, is_asking);
  const bool takes_replica = request.session.principal().reads_from_replicas || keys.has_shard_channel;
  const bool is_here =
      owner == &myself || (owner == myself.primary && takes_replica && !request.is(CommandFlag::write));
  return {is_here ? Outcome::here : Outcome::moved, keys.slot, owner};
}

// Each key is on one of two nodes, and new ones are made on the importing one.
Router::Route Router::route_open_slot(const Request& request, const Keys& keys, Slot slot,
                                      bool is_asking) const {
  const Topology& topology = parts_.topology;
  const Node* owner = topology.owner(slot);
  if (request.command.full_name == "migrate") return {Outcome::here, slot};
  if (owner == &topology.myself()) {
    const auto target = topology.migrating.find(slot);
    if (keys.missing == 0 || target == topology.migrating.end()) return {Outcome::here, slot};
    return {keys.present > 0 ? Outcome::try_again : Outcome::ask, slot, target->second};
  }
  if (!topology.importing.contains(slot) || !(is_asking || request.command.is(CommandFlag::asking)))
    return {Outcome::moved, slot, owner};
  return {keys.are_several && keys.missing > 0 ? Outcome::try_again : Outcome::here, slot};
}

Verdict Router::admit(const Request& request) const {
  Session& session = request.session;
  if (session.is_from_primary_or_aof()) return {};
  if (session.origin == Session::Origin::script) return admit_in_script(request);
  const bool is_asking = has_asked(session);
  // It then holds for the whole transaction, whose queued commands are not counted.
  if (is_asking && request.command.full_name == "multi") session.asking_at = session.commands_processed + 1;
  const Route found = route(request, is_asking);
  if (found.outcome == Outcome::here) return {};
  if (!session.in_transaction() || is_exec(request.command)) session.asking_at.reset();
  return Verdict::refuse(error_for_client(found, session));
}

std::optional<std::string> Router::reroute(const Request& request) const {
  if (!parts_.member.is_cluster_up()) return error_for_client({Outcome::down}, request.session);
  const Route found = route(request, has_asked(request.session));
  // While its slot is open, the key that it waits for may yet come here.
  if (found.outcome == Outcome::here || found.outcome == Outcome::ask || found.outcome == Outcome::try_again)
    return std::nullopt;
  return error_for_client(found, request.session);
}

std::string Router::error_for_client(const Route& route, const Session& client) const {
  switch (route.outcome) {
    case Outcome::try_again: return "TRYAGAIN Multiple keys request during rehashing of slot";
    case Outcome::cross_slot: return "CROSSSLOT Keys in request don't hash to the same slot";
    case Outcome::unassigned: return "CLUSTERDOWN Hash slot not served";
    case Outcome::down: return "CLUSTERDOWN The cluster is down";
    case Outcome::down_for_writes: return "CLUSTERDOWN The cluster is down and only accepts read commands";
    default:
      return fmt::format("{} {} {}:{}", route.outcome == Outcome::ask ? "ASK" : "MOVED", route.slot.value(),
                         endpoint_of(*route.node, parts_.settings), port_for(client, *route.node));
  }
}

// A script may be halfway, so its client must not take the error for a redirection and run it again.
Verdict Router::admit_in_script(const Request& request) const {
  const Session& client = request.session.principal();
  const Route found =
      route(request, has_asked(client) || (client.transaction->is_executing && client.asking_at));
  const std::string& name = request.command.full_name;
  switch (found.outcome) {
    case Outcome::here: break;
    case Outcome::down:
      return Verdict::refuse("ERR Script attempted to access a key while the cluster is down");
    case Outcome::down_for_writes:
      return Verdict::refuse(
          "ERR Script attempted to execute a write command while the cluster is down and readonly");
    case Outcome::cross_slot:
      return Verdict::refuse("ERR Command '" + name +
                             "' in script attempted to access keys that don't hash to the same slot");
    case Outcome::try_again:
      return Verdict::refuse("ERR Unable to execute multiple key command '" + name +
                             "' in script because keys are not available during slot migration");
    case Outcome::unassigned: return Verdict::refuse("ERR Script attempted to access a slot not served");
    default: return Verdict::refuse("ERR Script attempted to access a non local key in a cluster node");
  }
  const ScriptRunner::Run& run = *parts_.scripting.runner.running();
  const ScriptFlags& flags = run.invocation.script.flags();
  if (!found.slot || !flags.declared || flags.allow_cross_slot_keys) return {};
  if (!run.slot) run.slot = run.invocation.keys.empty() ? *found.slot : slot_of(run.invocation.keys.front());
  return run.slot == found.slot
             ? Verdict{}
             : Verdict::refuse("ERR Script attempted to access keys that do not hash to the same slot");
}

SlotSet Router::settled_slots() const {
  const Topology& topology = parts_.topology;
  if (!parts_.member.is_cluster_up() || !topology.myself().is_primary()) return {};
  SlotSet slots = topology.slots_of_my_shard();
  for (const auto& [slot, target] : topology.migrating) slots.erase(slot);
  return slots;
}

}  // namespace aerie::cluster
