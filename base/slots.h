#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aerie {

// A cluster's hash slot.
using Slot = std::uint16_t;
inline constexpr std::size_t slot_count = 16384;

// CRC-16 of the key, or of its hash tag: what lies between its first `{` and the next `}`, if anything does.
Slot slot_of(std::string_view key);
// The slot of every key that a glob pattern can match, if its hash tag settles that.
std::optional<Slot> slot_of_pattern(std::string_view pattern);
std::optional<Slot> parse_slot(std::string_view text);

struct SlotRange {
  Slot first;
  Slot last;
};

// A bit for each slot. Its bytes are the bitmap of the cluster bus.
class SlotSet {
 public:
  class Iterator {
   public:
    Slot operator*() const { return static_cast<Slot>(at_); }
    void operator++() { at_ = set_->next(at_ + 1); }
    bool operator==(const Iterator&) const = default;

   private:
    friend SlotSet;
    Iterator(const SlotSet& set, std::size_t at) : set_(&set), at_(at) {}

    const SlotSet* set_;
    std::size_t at_;
  };

  bool contains(Slot slot) const { return (words_[slot / 64] >> (slot % 64) & 1) != 0; }
  bool empty() const { return next(0) == slot_count; }
  std::size_t size() const;
  // The first member from `from` on, or `slot_count`.
  std::size_t next(std::size_t from) const;
  // Members may be erased during a loop.
  Iterator begin() const { return {*this, next(0)}; }
  Iterator end() const { return {*this, slot_count}; }
  std::vector<SlotRange> ranges() const;
  // As "5-5 100-200".
  std::string text() const;

  void insert(Slot slot) { words_[slot / 64] |= std::uint64_t{1} << (slot % 64); }
  void insert(SlotRange range);
  void erase(Slot slot) { words_[slot / 64] &= ~(std::uint64_t{1} << (slot % 64)); }

  SlotSet operator|(const SlotSet& other) const;
  SlotSet operator&(const SlotSet& other) const;
  SlotSet operator^(const SlotSet& other) const;
  SlotSet operator-(const SlotSet& other) const;
  bool operator==(const SlotSet&) const = default;

 private:
  template <class Operation>
  SlotSet combined(const SlotSet& other, Operation operation) const;

  std::array<std::uint64_t, slot_count / 64> words_{};
};

}  // namespace aerie
