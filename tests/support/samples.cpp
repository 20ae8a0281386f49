#include "tests/support/samples.h"

#include <sstream>
#include <stdexcept>
#include <utility>

#include "tests/support/random.h"

namespace aerie::test {
namespace {

using Words = std::vector<std::string>;

// Integers at the edges of every width, and texts that only look like integers.
constexpr const char* numbers =
    "0 -1 12 13 127 128 -128 -129 4095 4096 -4096 -4097 32767 32768 -32769 8388607 8388608 -8388609 "
    "2147483647 2147483648 -2147483649 9223372036854775807 -9223372036854775808";
constexpr const char* near_numbers = "01 -0 +1 9223372036854775808 1.0";

Words split(const std::string& text) {
  std::istringstream in(text);
  Words words;
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

// In the lines, @ stands for the key. Where something is repeated, # counts from 1.
class Recipe {
 public:
  Recipe(std::string key, int version) : sample_{std::move(key), version, {}} {}
  // NOLINTNEXTLINE(google-explicit-constructor): rows of a table.
  operator Sample() const { return sample_; }

  Recipe& run(const std::string& line, const Words& tail = {}) {
    Words& command = sample_.commands.emplace_back(split(line));
    for (std::string& word : command) word = word == "@" ? sample_.key : word;
    command.insert(command.end(), tail.begin(), tail.end());
    return *this;
  }
  Recipe& run_each(int count, const std::string& line) {
    for (int number = 1; number <= count; ++number) run(numbered(line, number));
    return *this;
  }
  Recipe& run_many(const std::string& line, int count, const std::string& part) {
    std::string whole = line;
    for (int number = 1; number <= count; ++number) whole += ' ' + numbered(part, number);
    return run(whole);
  }

 private:
  static std::string numbered(std::string text, int number) {
    for (std::size_t at = 0; (at = text.find('#')) != std::string::npos;)
      text.replace(at, 1, std::to_string(number));
    return text;
  }

  Sample sample_;
};

Recipe stream_with_readers(const std::string& key, int version, int entries) {
  return Recipe(key, version)
      .run_each(entries, "XADD @ #-1 field value#")
      .run("XGROUP CREATE @ group 0")
      .run("XGROUP CREATE @ later $")
      .run("XGROUP CREATECONSUMER @ group idle")
      .run("XREADGROUP GROUP group ann COUNT 2 STREAMS @ >")
      .run("XREADGROUP GROUP group bob STREAMS @ >")
      .run("XCLAIM @ group ann 0 4-1 TIME 1000 RETRYCOUNT 70000")
      .run("XDEL @ 2-1");
}

Recipe stream_of_numbers() {
  Recipe recipe("stream-of-numbers", 10);
  recipe.run("XADD @ 1-1 a b");
  int sequence = 1;
  for (const std::string& number : split(std::string(numbers) + ' ' + near_numbers)) {
    ++sequence;
    recipe.run("XADD @ 1-" + std::to_string(sequence), {sequence % 3 == 0 ? number : "a", number});
  }
  return recipe.run("XADD @ 2-0 a b c d").run("XADD @ 18446744073709551615-18446744073709551615 a", {""});
}

std::vector<Sample> make_small() {
  const std::string both = std::string(numbers) + ' ' + near_numbers;
  return {
      Recipe("empty-string", 10).run("SET @", {""}),
      Recipe("integer", 10).run("SET @ -70000"),
      Recipe("wide-integer", 10).run("SET @ 9223372036854775807"),
      Recipe("binary", 10).run("SET @", {Random(1).bytes(70)}),
      Recipe("repetitive", 10).run("SET @", {std::string(500, 'a')}),
      Recipe("list", 10).run("RPUSH @ a a " + both, {""}),
      Recipe("intset", 10).run("SADD @ " + std::string(numbers)),
      Recipe("set", 10).run("SADD @ a 3 1 " + std::string(near_numbers), {""}),
      Recipe("zset", 10).run("ZADD @ 1 b 1 a -inf 7 inf c 0.1 d 5e-324 e -1e308", {""}),
      Recipe("hash", 10).run("HSET @ a 1 2 b", {"", ""}),
      Recipe("timed-hash", 12)
          .run("HSET @ a 1 b 2 c 3")
          .run("HPEXPIREAT @ 4000000000000 FIELDS 1 c")
          .run("HPEXPIREAT @ 40000000000000 FIELDS 1 a"),
      Recipe("once-timed-hash", 10)
          .run("HSET @ a 1")
          .run("HEXPIRE @ 999 FIELDS 1 a")
          .run("HPERSIST @ FIELDS 1 a"),
      Recipe("empty-stream", 10).run("XGROUP CREATE @ group 5-5 MKSTREAM"),
      Recipe("emptied-stream", 10).run("XADD @ 3-4 a b").run("XDEL @ 3-4"),
      stream_of_numbers(),
      stream_with_readers("read-stream", 11, 5),
      Recipe("tuned-stream", 13).run("XADD @ 1-1 a b").run("XCFGSET @ IDMP-DURATION 900 IDMP-MAXSIZE 7"),
      Recipe("idempotent-stream", 13)
          .run_each(3, "XADD @ IDMP producer iid# * a b")
          .run_each(2, "XADD @ IDMP other iid * a b"),
      stream_with_readers("released-stream", 14, 5).run("XNACK @ group FAIL IDS 2 5-1 1-1"),
      Recipe("array", 14).run("ARINSERT @ a -7 0.5 longer-than-a-slot").run("ARSET @ 5000000000", {""}),
  };
}

std::vector<Sample> make_core() {
  std::vector<Sample> samples{
      Recipe("long-noise", 10).run("SET @", {Random(2).bytes(100'000)}),
      Recipe("long-bitmap", 10).run("SETBIT @ 2000000 1").run("SETRANGE @ 70000", {Random(3).bytes(70'000)}),
      Recipe("big-list", 10).run_many("RPUSH @", 2000, "# item#").run("LPUSH @", {std::string(200'000, 'x')}),
      Recipe("big-intset", 10).run_many("SADD @", 500, "#"),
      Recipe("big-set", 10).run_many("SADD @", 1500, "# member#"),
      Recipe("big-zset", 10).run_many("ZADD @", 1500, "#.5 member# 7 #"),
      Recipe("wide-zset", 10).run("ZADD @ 1 a 2", {std::string(65, 'b')}),
      Recipe("fullest-packed-hash", 10).run_many("HSET @", 512, "field# #"),
      Recipe("big-hash", 10).run_many("HSET @", 2000, "field# value#"),
      Recipe("big-timed-hash", 12)
          .run_many("HSET @", 2000, "field# #")
          .run_each(300, "HPEXPIREAT @ 4000000000# FIELDS 1 field#"),
      Recipe("stream-of-long-entries", 10)
          .run("XADD @ 1-1", {std::string(63, 'a'), std::string(64, 'b'), "c", std::string(125, 'd')})
          .run("XADD @ 1-2", {std::string(126, 'a'), std::string(4095, 'b')})
          .run("XADD @ 1-3", {std::string(4096, 'a'), std::string(16378, 'b'), "c", std::string(16379, 'd')}),
      stream_with_readers("big-read-stream", 11, 1500).run_each(600, "XGROUP CREATECONSUMER @ later reader#"),
      stream_with_readers("big-released-stream", 14, 1500)
          .run_many("XNACK @ group FAIL IDS 1200", 1200, "#-1"),
      Recipe("many-producers", 13).run_each(600, "XADD @ IDMP producer# iid * a b"),
      Recipe("big-array", 14).run_many("ARMSET @", 4000, "# element-# #00000 #"),
  };
  samples.insert(samples.begin(), small_samples().begin(), small_samples().end());
  return samples;
}

std::vector<Sample> make_all() {
  std::vector<Sample> samples{
      Recipe("json", 10).run(R"(JSON.SET @ $ {"a":[1,-2.5,null,true,"text"],"b":{}})"),
      Recipe("big-json", 10)
          .run("JSON.SET @ $ []")
          .run_many("JSON.ARRAPPEND @ $", 6000, R"({"id":#,"name":"n#"})"),
      Recipe("layered-bloom", 10).run("BF.RESERVE @ 0.01 10").run_many("BF.MADD @", 100, "item#"),
      Recipe("big-bloom", 10).run("BF.RESERVE @ 0.01 200000").run_many("BF.MADD @", 100, "item#"),
      Recipe("layered-cuckoo", 10).run("CF.RESERVE @ 32").run_many("CF.INSERT @ ITEMS", 100, "item#"),
      Recipe("big-count-min", 10).run("CMS.INITBYDIM @ 20000 3").run_many("CMS.INCRBY @", 100, "item# #"),
      Recipe("top-k", 10).run("TOPK.RESERVE @ 5").run_many("TOPK.INCRBY @", 100, "item# #"),
      Recipe("t-digest", 10).run("TDIGEST.CREATE @").run_many("TDIGEST.ADD @", 1000, "#.5"),
      Recipe("vector-set", 10).run("VADD @ VALUES 2 1 -2 a SETATTR {}").run("VADD @ VALUES 2 0 1 b"),
      Recipe("big-vector-set", 10).run_each(600, "VADD @ VALUES 3 # 300 -7 element# NOQUANT EF 8"),
  };
  samples.insert(samples.begin(), core_samples().begin(), core_samples().end());
  return samples;
}

}  // namespace

void Sample::require_success(const Reply& reply) {
  if (reply.is_error()) throw std::runtime_error(reply.text());
}

const std::vector<Sample>& small_samples() {
  static const std::vector<Sample> samples = make_small();
  return samples;
}

const std::vector<Sample>& core_samples() {
  static const std::vector<Sample> samples = make_core();
  return samples;
}

const std::vector<Sample>& all_samples() {
  static const std::vector<Sample> samples = make_all();
  return samples;
}

Reply without_nodes(const Reply& stream_info) {
  std::vector<Reply> kept;
  for (std::size_t index = 0; index < stream_info.size(); index += 2) {
    if (stream_info[index].text().starts_with("radix-tree")) continue;
    kept.push_back(stream_info[index]);
    kept.push_back(stream_info[index + 1]);
  }
  return Reply(std::move(kept));
}

}  // namespace aerie::test
