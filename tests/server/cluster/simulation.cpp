#include "tests/server/cluster/simulation.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "server/cluster/gossip/nodes_text.h"

namespace aerie::test {

using namespace cluster;
using namespace std::chrono_literals;

class SimulatedCluster::Machine final : public Network, public Host {
 public:
  // Its port is its place among the machines, counted from 1.
  Machine(SimulatedCluster& world, int number) : port(number), world_(world) {
    const NodeId id = NodeId::draw(world.random_);
    boot(Topology(id, NodeId::draw(world.random_)));
  }

  void boot(Topology loaded) {
    topology.emplace(std::move(loaded)).myself().address = {.port = port, .bus_port = port};
    member.emplace(Environment{world_.settings_, *topology, *this, *this, world_.random_},
                   std::string(secret_length, 's'));
    was_replica = topology->myself().is_replica();
    saved_version = 0;
  }

  LinkId connect(const std::string& /*host*/, int far_port) override {
    const LinkId link = world_.add_end(*this, *world_.machines_.at(static_cast<std::size_t>(far_port - 1)));
    world_.after(1ms, [&world = world_, link] { world.complete_connection(link); });
    return link;
  }
  void send(std::span<const LinkId> targets, const Message& message) override {
    const auto copy = std::make_shared<const Message>(
        world_.plan_.is_faithful ? decode(encode(message, FirstPort::plain), FirstPort::plain).value()
                                 : message);
    for (const LinkId link : targets) outbox.emplace_back(link, copy);
  }
  void close(LinkId link) override { world_.close(link); }
  std::string peer_ip(LinkId /*link*/) const override { return "127.0.0.1"; }
  std::string local_ip(LinkId /*link*/) const override { return "127.0.0.1"; }

  Time now() const override { return world_.now_; }
  DataState data_state() const override { return {.offset = 1, .age = 0ms, .is_paused = true}; }
  void deliver(const Message& /*message*/) override {}

  const int port;
  int side = 0;
  std::optional<Topology> topology;
  std::optional<Member> member;
  // The node that it is to replicate, once it knows that one.
  std::optional<NodeId> future_primary;
  bool was_replica = false;
  std::string file;
  std::uint64_t saved_version = 0;
  std::vector<std::pair<LinkId, std::shared_ptr<const Message>>> outbox;
  std::vector<LinkId> links;

 private:
  SimulatedCluster& world_;
};

SimulatedCluster::SimulatedCluster(const Plan& plan) : plan_(plan), random_(plan.seed) {
  settings_.cluster_node_timeout = plan.node_timeout;
  for (std::size_t index = 0; index < plan.shards * (1 + plan.replicas_per_shard); ++index) {
    Machine& machine = *machines_.emplace_back(std::make_unique<Machine>(*this, static_cast<int>(index) + 1));
    Topology& topology = machine.topology.value();
    topology.myself().config_epoch = topology.current_epoch = index + 1;
    if (index < plan.shards) {
      for (std::size_t slot = index * slot_count / plan.shards; slot < (index + 1) * slot_count / plan.shards;
           ++slot)
        topology.assign(static_cast<Slot>(slot), &topology.myself());
    } else {
      machine.future_primary = this->topology(index % plan.shards).myself().id;
    }
    if (index > 0) member(index).peers.meet({"127.0.0.1", 1, 0, 1}, true);
    after(Duration(random_.below(100)), [this, &machine] { tick(machine); });
  }
}

SimulatedCluster::~SimulatedCluster() = default;

void SimulatedCluster::run_for(Duration time) {
  const Time until = now_ + time;
  while (!events_.empty() && events_.begin()->first <= until) {
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
  }
  now_ = until;
}

std::optional<SimulatedCluster::Duration> SimulatedCluster::run_until(const std::function<bool()>& is_done,
                                                                      Duration limit) {
  const Time start = now_;
  for (; !is_done(); run_for(250ms)) {
    if (now_ - start > limit) return std::nullopt;
  }
  return now_ - start;
}

bool SimulatedCluster::is_up(std::size_t index) const { return machines_[index]->member.has_value(); }
Member& SimulatedCluster::member(std::size_t index) { return machines_[index]->member.value(); }
const Topology& SimulatedCluster::topology(std::size_t index) const {
  return machines_[index]->topology.value();
}
void SimulatedCluster::put_on_side(std::size_t index, int side) { machines_[index]->side = side; }

void SimulatedCluster::crash(std::size_t index) {
  Machine& machine = *machines_[index];
  for (const LinkId link : std::exchange(machine.links, {})) close(link);
  machine.outbox.clear();
  machine.member.reset();
  machine.topology.reset();
}

void SimulatedCluster::restart(std::size_t index) {
  if (!is_up(index)) machines_[index]->boot(parse_nodes_file(machines_[index]->file, FirstPort::plain));
}

LinkId SimulatedCluster::add_end(Machine& machine, Machine& far_machine) {
  ends_.push_back({&machine, &far_machine, {}, true});
  return machine.links.emplace_back(static_cast<LinkId>(ends_.size() - 1));
}

void SimulatedCluster::complete_connection(LinkId link) {
  Machine& machine = *end(link).machine;
  Machine& target = *end(link).far_machine;
  if (!end(link).is_open || machine.side != target.side) return;
  if (!target.member) {
    end(link).is_open = false;
    return machine.member.value().peers.on_closed(link);
  }
  const LinkId far_end = add_end(target, machine);
  end(far_end).far_end = link;
  end(link).far_end = far_end;
  machine.member.value().peers.on_connected(link);
  end_turn(machine);
}

void SimulatedCluster::close(LinkId link) {
  if (!std::exchange(end(link).is_open, false) || end(link).machine->side != end(link).far_machine->side)
    return;
  after(2ms, [this, far_end = end(link).far_end] {
    if (std::exchange(end(far_end).is_open, false))
      end(far_end).machine->member.value().peers.on_closed(far_end);
  });
}

void SimulatedCluster::transmit(LinkId link, const std::shared_ptr<const Message>& message) {
  constexpr std::size_t gossip_size = 104;
  constexpr std::size_t usual_extensions_size = 96;
  bytes_sent +=
      header_size + gossip_size * message->gossip.size() + (message->extensions ? usual_extensions_size : 0);
  if (happens(faults.lost_percent)) return;
  for (int copies = happens(faults.repeated_percent) ? 2 : 1; copies > 0; --copies) {
    const auto lateness = happens(faults.late_percent)
                              ? random_.below(static_cast<std::uint64_t>(faults.longest_delay.count()))
                              : 0;
    after(1ms + Duration(lateness), [this, link, message] {
      const LinkId far_end = end(link).far_end;
      Machine& target = *end(link).far_machine;
      if (!end(far_end).is_open || target.side != end(link).machine->side) return;
      target.member.value().on_message(far_end, *message);
      end_turn(target);
    });
  }
}

void SimulatedCluster::tick(Machine& machine) {
  after(Member::tick_length, [this, &machine] { tick(machine); });
  if (!machine.member) return;
  if (Node* primary =
          machine.future_primary ? machine.topology.value().find(*machine.future_primary) : nullptr) {
    machine.member->claims.follow(*primary);
    machine.future_primary.reset();
  }
  machine.member->tick();
  end_turn(machine);
}

void SimulatedCluster::end_turn(Machine& machine) {
  const auto index = static_cast<std::size_t>(machine.port - 1);
  member(index).settle();
  const Node& myself = topology(index).myself();
  if (std::exchange(machine.was_replica, myself.is_replica()) && myself.is_primary()) note_win(myself);
  if (plan_.is_faithful &&
      std::exchange(machine.saved_version, topology(index).version()) != topology(index).version()) {
    const bool crashes = happens(faults.crash_percent);
    if (!crashes || happens(50)) machine.file = file_text_of(topology(index), FirstPort::plain);
    if (crashes) {
      after(Duration(random_.below(1000)), [this, index] { restart(index); });
      return crash(index);
    }
  }
  for (const auto& [link, message] : std::exchange(machine.outbox, {})) {
    if (message->type == MessageType::vote) note_vote(myself, message->current_epoch);
    transmit(link, message);
  }
}

void SimulatedCluster::note_win(const Node& winner) {
  const Epoch epoch = winner.config_epoch;
  ++elections_won;
  last_winner_by_shard_[winner.shard] = winner.id;
  if (winners_.emplace(epoch, winner.id).first->second != winner.id &&
      !epochs_with_replaced_voters_.contains(epoch))
    violations.push_back(fmt::format("two nodes have won epoch {}", epoch));
}

void SimulatedCluster::note_vote(const Node& voter, Epoch epoch) {
  if (last_winner_by_shard_.emplace(voter.shard, voter.id).first->second != voter.id)
    epochs_with_replaced_voters_.insert(epoch);
  if (!votes_.emplace(voter.id, epoch).second)
    violations.push_back(fmt::format("{} has voted twice in epoch {}", voter.id.view(), epoch));
}

bool SimulatedCluster::agrees(const Topology& one, const Topology& other) const {
  for (Slot slot = 0; slot < slot_count; ++slot) {
    if (!one.owner(slot) || !other.owner(slot) || one.owner(slot)->id != other.owner(slot)->id) return false;
  }
  return std::ranges::all_of(machines_, [&](const auto& machine) {
    if (!machine->topology) return true;
    const Node& truth = machine->topology->myself();
    const Node* seen = one.find(truth.id);
    return seen && !seen->is_failing() && seen->head().id == truth.head().id && truth.head().is_voter();
  });
}

bool SimulatedCluster::has_converged() const {
  const Topology* first = nullptr;
  for (const auto& machine : machines_) {
    if (!machine->topology || !machine->member) continue;
    if (!first) first = &*machine->topology;
    if (machine->topology->nodes().size() != size() || !machine->member->is_cluster_up() ||
        !agrees(*machine->topology, *first))
      return false;
  }
  return true;
}

}  // namespace aerie::test
