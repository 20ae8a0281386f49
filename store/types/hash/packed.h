#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/containers/records.h"
#include "store/keyspace/collection.h"
#include "store/memory/block.h"
#include "store/types/hash/record.h"

// The bytes of a small hash: records (see records.h) that are FieldRecords.
namespace aerie::store::packed_fields {

inline Field field_of(const FieldRecord& record) {
  if (!record.stamp) return {record.name, record.value, std::nullopt};
  return {record.name, record.value, Time(Time::duration(static_cast<std::int64_t>(*record.stamp)))};
}
inline FieldRecord record_of(const Field& field) {
  if (!field.expiry) return {field.name, field.value, std::nullopt};
  return {field.name, field.value, static_cast<std::uint64_t>(field.expiry->time_since_epoch().count())};
}

// Where the field's record starts, or null.
inline const char* find(std::string_view bytes, std::string_view name) {
  for (const char* at = records::begin(bytes); at != records::end(bytes);) {
    const FieldRecord record = FieldRecord::read(at);
    if (same_bytes(record.name, name)) return at;
    at = record.end();
  }
  return nullptr;
}

template <class Visit>
void for_each(std::string_view bytes, Visit&& visit) {
  for (const char* at = records::begin(bytes); at != records::end(bytes);) {
    const FieldRecord record = FieldRecord::read(at);
    at = record.end();
    visit(field_of(record));
  }
}

// Replaces the record at `old`, or appends one if that is null.
template <class Bytes>
void put(Bytes& storage, const char* old, const Field& field) {
  const FieldRecord record = record_of(field);
  record.write(old ? records::resize(storage, old, FieldRecord::read(old).size(), record.size())
                   : records::append(storage, record.size()));
}

}  // namespace aerie::store::packed_fields

namespace aerie::store {

// A small hash whose fields may expire. It has the same bytes as any small hash, and knows their earliest
// time. `at` is what packed_fields::find() gave.
class TimedFields final : public CollectionOf<TimedFields, Type::hash> {
 public:
  // From a hash in which nothing expires.
  explicit TimedFields(std::string_view packed);

  void put(const char* at, const Field& field);
  void set_expiry(const char* at, Expiry expiry);
  void erase(const char* at);

  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }
  char* data() { return bytes_.data(); }
  // As Value's.
  char* splice(std::size_t at, std::size_t removed, std::size_t added);

  bool empty() const override { return bytes_.empty(); }
  std::string_view encoding() const override { return "listpackex"; }
  std::size_t memory() const override { return heap::rounded(sizeof *this) + bytes_.memory(); }
  std::uint64_t relocate_some(std::uint64_t cursor) override;
  bool dispose_some() override { return false; }
  Expiry next_field_expiry() const override { return earliest_ == never ? Expiry() : earliest_; }
  std::vector<std::string> remove_expired_fields(Time now, std::size_t limit) override;

 private:
  static constexpr Time never = Time::max();

  void note_change(Expiry before, Expiry after);
  void find_earliest();

  Block<> bytes_;
  Time earliest_ = never;
};

}  // namespace aerie::store
