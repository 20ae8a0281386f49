#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/flags.h"
#include "base/numbers.h"
#include "base/observers.h"
#include "base/time.h"
#include "protocol/request_writer.h"
#include "server/command/arguments.h"

namespace aerie {

enum class PropagateTo : std::uint8_t { none = 0, aof = 1, replicas = 2, all = aof | replicas };
void is_bit_set(PropagateTo);

class PropagationSink {
 public:
  virtual PropagateTo targets() const = 0;
  // One command in RESP. `db` is Propagator::any_db for one that needs no SELECT.
  virtual void feed(int db, std::string_view command) = 0;
  // A change could not be handed on, so what the sink has had no longer leads to the data.
  virtual void note_gap() = 0;

 protected:
  ~PropagationSink() = default;
};

// Collects the commands that repeat what one request did, and hands them to the AOF and the replicas as one
// unit: inside MULTI and EXEC if they are several.
class Propagator {
 public:
  static constexpr int any_db = -1;

  bool has_sinks() const { return !sinks.empty(); }
  // Who gets what is added from now on. Scripts narrow it.
  PropagateTo targets() const { return targets_; }
  void set_targets(PropagateTo targets) { targets_ = targets; }

  // `head`, then `tail`. Does nothing if there is no sink.
  void add(int db, std::initializer_list<Word> head, Arguments tail = {}) {
    if (has_sinks()) record(db, head, tail, targets_);
  }
  // For expiry and eviction, which everyone must hear of.
  void add_for_all(int db, std::initializer_list<Word> head, Arguments tail = {}) {
    if (has_sinks()) record(db, head, tail, PropagateTo::all);
  }
  void add_for_replicas(int db, Arguments command) {
    if (has_sinks()) record(db, {}, command, without(targets_, PropagateTo::aof));
  }
  // Says that this unit has made a change that no command repeats.
  void note_gap() {
    has_pending_ = true;
    has_gap_ = PropagateTo::all;
  }

  bool has_pending() const { return has_pending_; }
  void flush();

  Observers<PropagationSink> sinks;

 private:
  struct Pending {
    int db;
    PropagateTo targets;
    std::size_t start;
    std::size_t size;
  };

  void record(int db, std::initializer_list<Word> head, Arguments tail, PropagateTo targets);
  void flush_to(PropagationSink& sink) const;

  std::vector<Pending> pending_;
  std::string text_;
  PropagateTo targets_ = PropagateTo::all;
  // Those for whom a command of this unit could not be recorded.
  PropagateTo has_gap_ = PropagateTo::none;
  bool has_pending_ = false;
};

}  // namespace aerie
