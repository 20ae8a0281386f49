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
#include "server/command/arguments.h"

namespace aerie {

enum class Audience : std::uint8_t { none = 0, aof = 1, replicas = 2, all = aof | replicas };
void is_bit_set(Audience);

class PropagationSink {
 public:
  virtual Audience audience() const = 0;
  // One command in RESP. `db` is Propagator::any_db for one that needs no SELECT.
  virtual void feed(int db, std::string_view command) = 0;
  // A change could not be handed on, so what the sink has had no longer leads to the data.
  virtual void note_gap() = 0;

 protected:
  ~PropagationSink() = default;
};

// A word of a command that is made up to be propagated.
class Word {
 public:
  // NOLINTBEGIN(google-explicit-constructor): words are written as literals.
  Word(std::string_view text) : text_(text) {}
  Word(const std::string& text) : text_(text) {}
  Word(const char* text) : text_(text) {}
  Word(std::int64_t number) : number_(number), is_number_(true) {}
  Word(store::Time time) : Word(time.time_since_epoch().count()) {}
  // NOLINTEND(google-explicit-constructor)

  std::string_view text(store::Digits& room) const { return is_number_ ? room.print(number_) : text_; }

 private:
  std::string_view text_;
  std::int64_t number_ = 0;
  bool is_number_ = false;
};

// Collects the commands that repeat what one request did, and hands them to the AOF and the replicas as one
// unit: inside MULTI and EXEC if they are several.
class Propagator {
 public:
  static constexpr int any_db = -1;

  bool is_heard() const { return !sinks.empty(); }
  // Who gets what is added from now on. Scripts narrow it.
  Audience audience() const { return audience_; }
  void set_audience(Audience audience) { audience_ = audience; }

  // `head`, then `tail`. Does nothing if there is no sink.
  void add(int db, std::initializer_list<Word> head, Arguments tail = {}) {
    if (is_heard()) record(db, head, tail, audience_);
  }
  // For expiry and eviction, which everyone must hear of.
  void add_for_all(int db, std::initializer_list<Word> head, Arguments tail = {}) {
    if (is_heard()) record(db, head, tail, Audience::all);
  }
  void add_for_replicas(int db, Arguments command) {
    if (is_heard()) record(db, {}, command, without(audience_, Audience::aof));
  }
  // Says that this unit has made a change that no command repeats.
  void note_gap() {
    has_pending_ = true;
    has_gap_ = Audience::all;
  }

  bool has_pending() const { return has_pending_; }
  void flush();

  Observers<PropagationSink> sinks;

 private:
  struct Pending {
    int db;
    Audience audience;
    std::size_t start;
    std::size_t size;
  };

  void record(int db, std::initializer_list<Word> head, Arguments tail, Audience audience);
  void flush_to(PropagationSink& sink) const;

  std::vector<Pending> pending_;
  std::string text_;
  Audience audience_ = Audience::all;
  // Those for whom a command of this unit could not be recorded.
  Audience has_gap_ = Audience::none;
  bool has_pending_ = false;
};

}  // namespace aerie
