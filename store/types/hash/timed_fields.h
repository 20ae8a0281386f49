#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/keyspace/collection.h"
#include "store/memory/block.h"
#include "store/types/hash/packed.h"

namespace aerie::store {

// A small hash whose fields may expire. It has the same bytes as any small hash, and knows their earliest
// time. `at` is what packed_fields::find() gave.
class TimedFields final : public CollectionOf<TimedFields, Type::hash> {
 public:
  explicit TimedFields(std::string_view packed, bool with_long_words = false);
  TimedFields(const TimedFields& other) : TimedFields(other.bytes(), other.has_long_words) {}
  TimedFields(TimedFields&&) noexcept = default;
  ~TimedFields() override { packed_fields::count_references(bytes(), -1); }

  void put(const char* at, const Field& field);
  void set_expiry(const char* at, Expiry expiry);
  void erase(const char* at);

  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }
  char* data() { return bytes_.data(); }
  // As Value's.
  char* splice(std::size_t at, std::size_t removed, std::size_t added);

  bool empty() const override { return bytes_.empty(); }
  std::string_view encoding() const override { return has_long_words ? "hashtable" : "listpackex"; }
  std::size_t memory() const override { return heap::rounded(sizeof *this) + bytes_.memory(); }
  std::uint64_t relocate_some(std::uint64_t cursor) override;
  bool dispose_some() override { return false; }
  Expiry next_field_expiry() const override { return earliest_ == never ? Expiry() : earliest_; }
  std::vector<std::string> remove_expired_fields(Time now, std::size_t limit) override;

  // Redis would have made a table of it.
  bool has_long_words;

 private:
  static constexpr Time never = Time::max();

  void note_change(Expiry before, Expiry after);
  void find_earliest();

  Block<> bytes_;
  Time earliest_ = never;
};

}  // namespace aerie::store
