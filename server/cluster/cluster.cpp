#include "server/cluster/cluster.h"

#include <openssl/crypto.h>

#include <stdexcept>
#include <system_error>
#include <utility>

#include "server/config/config.h"
#include "server/engine/shutdown.h"
#include "server/info/info.h"
#include "server/persistence/persistence.h"
#include "server/process/log.h"
#include "server/replication/replication.h"

namespace aerie::cluster {
namespace {

int bus_port_of(const Settings& settings) {
  if (settings.cluster_port != 0) return settings.cluster_port;
  const int port = settings.tls_cluster ? settings.tls_port : settings.port;
  if (port == 0)
    throw std::runtime_error(settings.tls_cluster
                                 ? "tls-cluster needs tls-port"
                                 : "A cluster's node needs 'port', or 'tls-port' with 'tls-cluster yes'");
  if (port + bus_port_offset > UINT16_MAX)
    throw std::runtime_error(
        "The cluster bus's port is 10000 above the clients', so use 55535 at most, or set cluster-port");
  return port + bus_port_offset;
}

Address own_address(const Settings& settings, int bus_port) {
  const auto or_else = [](int announced, int real) { return announced != 0 ? announced : real; };
  Address address{settings.cluster_announce_ip, or_else(settings.cluster_announce_port, settings.port),
                  or_else(settings.cluster_announce_tls_port, settings.tls_port),
                  or_else(settings.cluster_announce_bus_port, bus_port)};
  // Files from before there was a setting for the TLS port announce that one under the plain name.
  if (settings.tls_cluster && settings.cluster_announce_port != 0 &&
      settings.cluster_announce_tls_port == 0) {
    address.tls_port = settings.cluster_announce_port;
    address.port = 0;
  }
  return address;
}

}  // namespace

Cluster::Cluster(const Parts& parts, Info& info)
    : parts_(parts),
      wall_offset_(parts.clock.wall().time_since_epoch() - parts.clock.steady().time_since_epoch()),
      bus_port_(bus_port_of(parts.settings)),
      file_(parts.settings, parts.persistence.disk().files),
      topology(file_.load(random_)),
      bus({parts.settings, parts.loop, parts.clock, parts.tls, parts.sessions}, member),
      member({parts.settings, topology, bus, *this, random_}, random_hex(secret_length)),
      migrations(parts_, topology, member),
      slot_stats(parts_),
      router_({parts.settings, parts.dataset, parts.scripting, topology, member}),
      duties_(parts_, topology, member, router_, migrations, slot_stats) {
  describe_myself();
  save();
  // Before the load, which keeps expired keys on a replica.
  duties_.update();
  bus.is_accepting = topology.myself().is_replica();

  parts.engine.gates.install(Gate::cluster,
                             [this](const Request& request) { return router_.admit(request); });
  parts.engine.gates.set_for_everyone(Gate::cluster, true);
  parts.config.on_change({"cluster-announce-ip"}, [this] { topology.myself().address.ip.clear(); });
  parts.config.on_change(
      {"port", "tls-port", "tls-cluster", "cluster-announce-ip", "cluster-announce-port",
       "cluster-announce-tls-port", "cluster-announce-bus-port", "cluster-announce-hostname",
       "cluster-announce-human-nodename", "cluster-replica-no-failover", "cluster-require-full-coverage"},
      [this] {
        describe_myself();
        settle();
        member.messenger.broadcast_pong();
      });
  parts.shutdown.add_check([this](ShutdownFlag flags) { return may_shut_down(flags); });
  info.add(InfoSection::cluster, [](InfoFields& fields) { fields.set("cluster_enabled", 1); });
  info.add(InfoSection::memory,
           [this](InfoFields& fields) { fields.set("mem_cluster_links", bus.memory()); });
  info.on_reset([this] {
    slot_stats.reset_all();
    member.received = member.messenger.sent = {};
    bus.links_over_limit = 0;
  });
  timer_ = parts.loop.add_timer({}, [this] {
    tick();
    return eventloop::NextRun(Member::tick_length);
  });
}

Cluster::~Cluster() { parts_.loop.cancel_timer(timer_); }

void Cluster::listen() {
  bus.listen(bus_port_);
  parts_.config.on_proposal({"bind"}, [this] { bus.listen(bus_port_); });
}

void Cluster::start() {
  duties_.check_loaded_keys();
  bus.is_accepting = true;
  settle();
}

void Cluster::describe_myself() {
  const Settings& settings = parts_.settings;
  Node& myself = topology.myself();
  const std::string learned_ip = std::exchange(myself.address, own_address(settings, bus_port_)).ip;
  if (myself.address.ip.empty()) myself.address.ip = learned_ip;
  myself.hostname = settings.cluster_announce_hostname;
  myself.name = settings.cluster_announce_human_nodename;
  set_flag(myself.flags, NodeFlag::no_failover, settings.cluster_replica_no_failover);
  topology.note_change();
}

Time Cluster::now() const {
  return Time(
      std::chrono::floor<std::chrono::milliseconds>(parts_.clock.tick().time_since_epoch() + wall_offset_));
}

void Cluster::tick() {
  if (!bus.is_accepting) return;
  bus.tick();
  duties_.tick();
  member.tick();
}

void Cluster::advance(std::chrono::nanoseconds busy) {
  duties_.note_replication();
  migrations.advance(busy);
  settle();
}

void Cluster::before_replies() try {
  if (!file_.has(topology)) save();
  bus.flush();
} catch (const std::system_error& error) {
  throw std::runtime_error(std::string("the cluster's configuration cannot be saved: ") + error.what());
}

void Cluster::publish(PubSub::Kind kind, std::string_view channel, std::string_view payload) {
  if (topology.nodes().size() == 1) return;
  const bool is_for_all = kind == PubSub::Kind::channel;
  Message message = member.messenger.compose(is_for_all ? MessageType::publish : MessageType::publish_shard);
  message.channel = channel;
  message.payload = payload;
  member.messenger.broadcast(
      message, [&](const Node& node) { return is_for_all || &node.head() == &topology.myself().head(); });
}

void Cluster::deliver(const Message& message) {
  if (message.type == MessageType::publish) {
    parts_.pubsub.publish(message.channel, message.payload);
  } else {
    parts_.pubsub.publish_to_shard(message.channel, message.payload);
  }
}

bool Cluster::is_secret(std::string_view guess) const {
  return guess.size() == secret_length &&
         CRYPTO_memcmp(guess.data(), member.messenger.secret.data(), secret_length) == 0;
}

std::uint64_t Cluster::offset_of(const Node& node) const {
  return node.is(NodeFlag::myself) ? data_state().offset : node.offset;
}

bool Cluster::may_shut_down(ShutdownFlag flags) const {
  if (!topology.myself().is_voter()) return true;
  if (has(flags, ShutdownFlag::failover))
    log::warning("Aerie does not fail over as it shuts down: run CLUSTER FAILOVER on a replica first");
  if (has(flags, ShutdownFlag::safe))
    log::warning("This node is a master with slots, so shutting it down is not safe");
  return !has(flags, ShutdownFlag::safe);
}

}  // namespace aerie::cluster
