#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "server/command/arguments.h"

namespace aerie {

struct Command;
class Session;

// The reasons why a command may not run now, in the order that Redis tries them.
enum class Gate : std::uint8_t {
  authentication,
  not_in_transaction,
  acl,
  memory,
  disk_error,
  too_few_replicas,
  read_only_replica,
  subscribed,
  primary_down,
  loading,
  busy_script,
  from_replica,
  pause,
  slow_snapshot,  // Too many old versions wait for the disk.
  transaction,    // Takes the command into MULTI's queue.
  count,
};

class GateSet {
 public:
  constexpr GateSet() = default;

  bool empty() const { return bits_ == 0; }
  bool has(Gate gate) const { return (bits_ & bit(gate)) != 0; }
  void set(Gate gate, bool present) { bits_ = present ? bits_ | bit(gate) : bits_ & ~bit(gate); }
  friend GateSet operator|(GateSet a, GateSet b) {
    a.bits_ |= b.bits_;
    return a;
  }

 private:
  static std::uint32_t bit(Gate gate) { return 1U << static_cast<unsigned>(gate); }
  std::uint32_t bits_ = 0;
};

// A known command with the right number of words.
struct Request {
  Session& session;
  const Command& command;
  Arguments arguments;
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

  void install(Gate gate, Keeper keeper) { keepers_[static_cast<std::size_t>(gate)] = std::move(keeper); }
  void set_for_everyone(Gate gate, bool on) { for_everyone_.set(gate, on); }
  GateSet for_everyone() const { return for_everyone_; }

  // The verdict of the first gate that does not pass it, among those before `end`.
  Verdict ask_all(const Request& request, Gate end = Gate::count) const;
  // One gate's verdict, if it is on.
  Verdict ask(Gate gate, const Request& request) const;

 private:
  GateSet for_everyone_;
  std::array<Keeper, static_cast<std::size_t>(Gate::count)> keepers_;
};

}  // namespace aerie
