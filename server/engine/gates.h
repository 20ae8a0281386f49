#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/slots.h"
#include "server/command/arguments.h"
#include "server/command/command.h"
#include "server/session/clearance.h"
#include "server/session/session.h"
#include "store/memory/heap.h"

namespace aerie {

// The ways by which a command comes to run. Each has its gates, and their order, in the one table of
// gates.cpp.
enum class Path : std::uint8_t {
  request,  // From a client or a primary.
  retry,    // It was blocked, and its rights or the server's state may have changed meanwhile.
  exec,     // It was queued, and EXEC has passed the gates on its behalf.
  script,
  // Only a script's first write can be refused for the server's state: after that, half of its changes would
  // stay.
  first_write_of_script,
  first_write_of_allow_oom_script,
  replay,  // From the AOF.
};

struct Verdict {
  enum class Kind : std::uint8_t {
    pass,
    refuse,
    wait,   // The same request is submitted again once the gate calls the session's resume().
    taken,  // The gate has dealt with it, reply included.
  };

  static Verdict refuse(std::string_view error) { return {Kind::refuse, std::string(error)}; }
  bool passes() const { return kind == Kind::pass; }

  Kind kind = Kind::pass;
  std::string error;
};

// A gate is asked only while it is on, for everyone or for the session. With none on, a command meets one
// branch.
class Gates {
 public:
  using Keeper = std::function<Verdict(const Request&)>;

  void install(Gate gate, Keeper keeper) { keepers_[index_of(gate)] = std::move(keeper); }
  void set_for_everyone(Gate gate, bool on) { set_flag(for_everyone_, gate, on); }
  bool is_on_for_everyone(Gate gate) const { return has(for_everyone_, gate); }
  // In these two, `passed` are gates that the request is already known to pass. The gates that are on for
  // good in many installations are looked through here, without their keepers.
  [[gnu::always_inline]] bool must_ask(const Request& request, Gate passed = Gate::none) const {
    const Gate on = without(for_everyone_ | request.session.gates, passed);
    if (on == Gate::none) return false;
    if (without(on, Gate::memory | Gate::acl) != Gate::none) return true;
    if (has(on, Gate::memory) && store::heap::used() > settled_memory) return true;
    if (!has(on, Gate::acl)) return false;
    const Clearance* clearance = request.session.principal().login->clearance;
    return !clearance || !clearance->allows(request.command, request.arguments);
  }

  // The one way in: the verdict of the first of the path's gates that does not pass the request.
  Verdict admit(const Request& request, Path path, Gate passed = Gate::none) const;

  // A request whose only key is in one of these passes Gate::cluster. A batch knows that slot from
  // prefetching.
  SlotSet settled_slots;
  // While the heap uses no more than this, all requests pass Gate::memory.
  std::size_t settled_memory = 0;

 private:
  static std::size_t index_of(Gate gate) {
    return static_cast<std::size_t>(std::countr_zero(static_cast<std::uint32_t>(gate)));
  }

  Gate for_everyone_ = Gate::none;
  std::array<Keeper, 32> keepers_;
};

}  // namespace aerie
