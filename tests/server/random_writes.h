#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/server/fixture.h"
#include "tests/support/random.h"

namespace aerie::test {

// Makes one big value of each type, under the type's name, and then seeded writes that meet what is in them.
class RandomWrites {
 public:
  using Words = std::vector<std::string>;
  static constexpr std::array types{"list", "set",   "zset",   "hash", "stream", "string",  "array",
                                    "json", "bloom", "cuckoo", "cms",  "topk",   "tdigest", "vset"};

  // Each value has `items` items, or pieces, of some 60 bytes.
  RandomWrites(Random& random, std::size_t items) : random_(random), items_(items) {}

  // The hash has fields that expire, and the stream has groups, pending entries and idempotency records.
  void make(TestClient& client, std::string_view type);
  // A change inside the value of this type.
  Words inside(std::string_view type);
  // One that renames, moves, copies, overwrites, deletes or flushes, or that changes a small key.
  Words on_keys();
  std::string small_key() { return "key" + number(small_keys); }

  static constexpr std::size_t small_keys = 900;

 private:
  std::string number(std::size_t bound) { return std::to_string(random_.below(bound)); }
  static std::string item(std::size_t index);
  // Now and then a new one.
  std::string any_item() { return item(random_.below(items_ + items_ / 4)); }
  std::string any_id() { return std::to_string(1 + random_.below(items_)) + "-0"; }
  // Mostly a few, and now and then a good part of all.
  std::size_t any_count() { return random_.one_in(40) ? random_.below(items_ / 2) : random_.below(40); }
  std::string any_key() { return random_.one_in(10) ? random_.pick(types) : small_key(); }

  Words in_list();
  Words in_set();
  Words in_sorted_set();
  Words in_hash();
  Words in_stream();
  Words in_group();
  Words in_string();

  static bool came_with_redis_8(std::string_view type);
  std::vector<Words> recipe_of_redis_8_type(const std::string& type);
  Words in_redis_8_type(const std::string& type);
  Words in_array();
  Words in_json();
  Words in_vector_set();
  std::string any_json();
  Words add_vector(const std::string& name);

  Random& random_;
  std::size_t items_;
};

}  // namespace aerie::test
