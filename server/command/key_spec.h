#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/flags.h"
#include "server/command/arguments.h"

namespace aerie {

// What a command does with a key, in the terms of COMMAND INFO.
enum class KeyUse : std::uint16_t {
  ro = 1 << 0,
  rw = 1 << 1,
  ow = 1 << 2,
  rm = 1 << 3,
  access = 1 << 4,
  update = 1 << 5,
  insert = 1 << 6,
  remove = 1 << 7,  // "delete"
  not_key = 1 << 8,
  incomplete = 1 << 9,
  variable_flags = 1 << 10,

  ro_access = ro | access,
  rw_update = rw | update,
  rw_insert = rw | insert,
  rw_remove = rw | remove,
  rw_access_update = rw | access | update,
  rw_access_remove = rw | access | remove,
  ow_update = ow | update,
  ow_insert = ow | insert,
  rm_remove = rm | remove,
};
void is_bit_set(KeyUse);

// Where a run of keys is among a request's words, as COMMAND INFO's key specifications say it.
struct KeySpec {
  enum class Extent : std::uint8_t {
    range,    // From the start to `last` words after it, or to the request's end if that is negative.
    counted,  // The start holds the number of keys that follow it.
    unknown,  // Only the row's `find_keys` knows.
  };

  KeyUse use{};
  // The start; or, with a keyword, where the search for it begins (backwards from the end if negative).
  int index = 1;
  std::string_view keyword;
  Extent extent = Extent::range;
  int last = 0;
  int step = 1;
  // If above 1, only that fraction of the remaining words are keys.
  int limit = 0;
};

constexpr KeySpec key_at(int index, KeyUse use) { return {.use = use, .index = index}; }
constexpr KeySpec first_key(KeyUse use) { return key_at(1, use); }
constexpr KeySpec keys_from(int index, KeyUse use, int last = -1, int step = 1) {
  return {.use = use, .index = index, .last = last, .step = step};
}
constexpr KeySpec counted_keys(int count_index, KeyUse use, int step = 1) {
  return {.use = use, .index = count_index, .extent = KeySpec::Extent::counted, .step = step};
}
constexpr KeySpec key_after(std::string_view keyword, int search_from, KeyUse use) {
  return {.use = use, .index = search_from, .keyword = keyword};
}
constexpr KeySpec unknown_keys(KeyUse use) { return {.use = use, .extent = KeySpec::Extent::unknown}; }

struct KeyPosition {
  std::size_t index;
  KeyUse use;
};

// Adds the positions of the spec's keys. False if the request is malformed there, or the extent is unknown.
bool find_keys(const KeySpec& spec, Arguments arguments, std::vector<KeyPosition>& keys);

}  // namespace aerie
