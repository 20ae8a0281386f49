#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/cluster/gossip/member.h"
#include "server/command/for_each_key.h"
#include "server/data/dataset.h"
#include "server/engine/gates.h"

namespace aerie {
class Scripting;
}

namespace aerie::cluster {

// Where a client is to reach a node, by `cluster-preferred-endpoint-type`. Empty: where it has reached this
// one.
std::string_view endpoint_of(const Node& node, const Settings& settings);
// The TLS port for a client that uses TLS.
int port_for(const Session& client, const Node& node);
bool uses_tls(const Session& client);

// Keeps Gate::cluster: lets a request run here, or tells its client where to go.
class Router {
 public:
  struct Parts {
    const Settings& settings;
    const Dataset& dataset;
    Scripting& scripting;
    const Topology& topology;
    const Member& member;
  };

  explicit Router(const Parts& parts) : parts_(parts) {}

  Verdict admit(const Request& request) const;
  // For a blocked request: the error that ends its wait, or nothing if it may go on waiting.
  std::optional<std::string> reroute(const Request& request) const;
  // Those whose requests admit() passes whatever they are.
  SlotSet settled_slots() const;

 private:
  enum class Outcome : std::uint8_t {
    here,
    moved,
    ask,
    try_again,
    cross_slot,
    unassigned,
    down,
    down_for_writes
  };
  struct Route {
    Outcome outcome = Outcome::here;
    std::optional<Slot> slot;
    const Node* node = nullptr;
  };
  struct Keys;

  Keys keys_of(const Request& request) const;
  void add_key(Keys& keys, std::string_view key, bool is_key) const;
  Route route(const Request& request, bool is_asking) const;
  Route route_open_slot(const Request& request, const Keys& keys, Slot slot, bool is_asking) const;
  std::string error_for_client(const Route& route, const Session& client) const;
  Verdict admit_in_script(const Request& request) const;

  Parts parts_;
};

}  // namespace aerie::cluster
