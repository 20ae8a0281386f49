#pragma once

#include <cstdint>

#include "base/flags.h"

namespace aerie {

// The letters of notify-keyspace-events.
enum class NotifyClass : std::uint32_t {
  none = 0,
  keyspace = 1 << 0,           // K
  keyevent = 1 << 1,           // E
  generic = 1 << 2,            // g
  string = 1 << 3,             // $
  list = 1 << 4,               // l
  set = 1 << 5,                // s
  hash = 1 << 6,               // h
  zset = 1 << 7,               // z
  expired = 1 << 8,            // x
  evicted = 1 << 9,            // e
  stream = 1 << 10,            // t
  module_event = 1 << 11,      // d
  array = 1 << 12,             // a
  key_miss = 1 << 13,          // m
  new_key = 1 << 14,           // n
  overwritten = 1 << 15,       // o
  type_changed = 1 << 16,      // c
  subkeyspace = 1 << 17,       // S
  subkeyevent = 1 << 18,       // T
  subkeyspaceitem = 1 << 19,   // I
  subkeyspaceevent = 1 << 20,  // V
};
void is_bit_set(NotifyClass);

}  // namespace aerie
