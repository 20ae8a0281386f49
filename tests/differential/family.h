#pragma once

// The differential test sends the same seeded stream of random commands to Aerie and to a real Redis, and
// compares every reply and, from time to time, all the data. Each family of commands is one file in
// families/:
//
//   const Registration hashes({
//       .name = "hashes",
//       .commands = {
//           {"HSET <key> {<member> <value>}", 30},
//           {"HGETALL <key>", unordered_pairs},
//           {"HRANDFIELD <key> [<index> [WITHVALUES]]", shape},
//           {"HEXPIRE <key> <seconds> [<when>] FIELDS #{<member>}"},
//           {"HTTL <key> FIELDS #{<member>}", within(clock_seconds)},
//       },
//       .placeholders = {{"when", "NX | XX | GT | LT"}},
//       .settings = "hash-max-listpack-entries 8",
//   });
//
// That adds the tests Differential.hashes_resp2 and _resp3, and joins Differential.mixed_resp2 and _resp3.
//
// The grammar:
//   a | b       one of them             [a b]    optional           (a b)    a group
//   {a b}       1 to 4 times            {a}40    1 to 40 times      #{a}     the count, then the repeats
//   <name>      a placeholder           <-5..5>  an integer         \(       that character itself
// Pieces that touch make one word: <0..9>-<0..3>, or \(<float>.
//
// Placeholders. A family can add its own, or replace these, in the same grammar.
//   <key>       one of the family's six keys; now and then another family's, or a string
//   <anykey>    any running family's key
//   <member>    one of about 40 names: words, integers, an empty one, binary and long ones
//   <value>     any text, number or bytes, of up to 1,500 bytes
//   <index>     a small integer of either sign         <int>     also the extremes, and near-integers
//   <float>     also inf, nan, exponents and junk      <pattern> a glob              <empty> no bytes
//   <seconds>, <milliseconds>, <unix-seconds>, <unix-milliseconds>
//               times that are far ahead, past or invalid, so that nothing expires during a run
//
// About one command in twelve is then spoiled: a word is dropped, doubled, or replaced by junk.
// A command must leave both servers with the same data. One that does not (SPOP, XADD *) can only be given
// forms that do, and one that blocks has no place here.
//
// Environment variables:
//   AERIE_REDIS     the Redis 8.8 binary
//   AERIE_SEED      the seed (1)
//   AERIE_COMMANDS  how many commands each test sends (5,000; 10,000 when mixed)
//   AERIE_SUBJECT   a binary to test in Aerie's place. With Redis itself, any failure is the family's fault.

#include <string>
#include <utility>
#include <vector>

#include "tests/support/reply.h"

namespace aerie::test::differential {

// How two replies are compared. Types, RESP3's among them, and the texts of errors must always be the same.
struct Comparison {
  // Applied to both replies first, unless they are errors.
  Reply (*normalize)(const Reply&) = nullptr;
  // How far apart numbers may be. Negative integers are codes, as in TTL, and must be equal.
  double tolerance = 0;
};

extern const Comparison exact;
extern const Comparison unordered;        // The reply's elements, in any order.
extern const Comparison unordered_pairs;  // A map, or a flat array of pairs, in any order.
extern const Comparison shape;            // Types and lengths of aggregates, at every depth.
extern const Comparison type_only;        // Only the outermost type.
inline Comparison within(double tolerance) { return {.tolerance = tolerance}; }

// How far apart the two servers may be in running one command, on a busy machine.
inline constexpr double clock_seconds = 30;
inline constexpr double clock_milliseconds = 1000 * clock_seconds;

struct Form {
  static constexpr unsigned usual_weight = 10;

  // NOLINTNEXTLINE(google-explicit-constructor): rows of a table.
  Form(const char* text, Comparison how = {}, unsigned how_often = usual_weight)
      : grammar(text), comparison(how), weight(how_often) {}
  Form(const char* text, unsigned how_often) : Form(text, {}, how_often) {}

  // The same, but never spoiled: for a command that might block, or diverge, with a word missing.
  Form unspoiled() const {
    Form form = *this;
    form.may_spoil = false;
    return form;
  }

  std::string grammar;
  Comparison comparison;
  unsigned weight;
  bool may_spoil = true;
};

struct Family {
  std::string name;
  std::vector<Form> commands;
  std::vector<std::pair<std::string, std::string>> placeholders;
  // Lines of redis.conf for both servers, such as low limits for the packed encodings.
  std::string settings;
  // When the data is compared, each key's type, expiry time and content are. These commands are also sent for
  // each key, of whatever type, as <key>.
  std::vector<Form> inspections;
  bool joins_mixed = true;
  // False if it must meet no other family's keys, nor they its own.
  bool shares_keys = true;
  // Whether every keyspace notification must also be the same, and in the same order.
  bool compares_events = false;
};

class Registration {
 public:
  explicit Registration(Family family);
};

}  // namespace aerie::test::differential
