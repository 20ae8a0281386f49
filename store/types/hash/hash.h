#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>

#include "base/random.h"
#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"
#include "store/types/hash/table.h"
#include "store/types/hash/timed_fields.h"

namespace aerie::store {

class Sample;

// A view of a value as a hash. A small one is packed_fields, which move into TimedFields when one of them is
// first given an expiry time; a big one is a FieldTable, and stays one. A hash of a few fields stays
// packed even with a word that is too long for the limits. The entry's variant, or TimedFields, then says
// that Redis would have made a table of it.
//
// A Field's views last until the hash changes or `digits` is used again, and a visitor's for the visit.
// What is given to a change must not lie in the hash's own memory, and `visit` must not change the hash.
// Expiry times are kept between the years 1970 and 10889.
class Hash {
 public:
  static constexpr Type type = Type::hash;

  // Reading passes over the fields that expired before `now`, and are not yet removed. Changes do not.
  Hash(Value& value, const EncodingLimits& limits, Time now = Time::min())
      : value_(value), limits_(limits), now_(now) {}

  // Counting expired fields out takes time, which `max_expired` bounds: any further ones may count as live.
  std::size_t size(std::size_t max_expired = std::numeric_limits<std::size_t>::max()) const;
  bool hides_fields() const { return value_.is_object() && next_expiry().value_or(now_) < now_; }
  std::optional<Field> find(std::string_view name, Digits& digits) const;
  std::optional<std::string_view> get(std::string_view name, Digits& digits) const {
    if (value_.is_object()) {
      const std::optional<Field> field = find(name, digits);
      return field ? std::optional(field->value) : std::nullopt;
    }
    const char* at = packed_fields::find(value_.bytes(), name);
    return at ? std::optional(PackedWord::text_at(packed_fields::Record(at).value(), digits)) : std::nullopt;
  }
  bool contains(std::string_view name) const {
    Digits digits;
    return get(name, digits).has_value();
  }
  // The earliest expiry time of any field.
  Expiry next_expiry() const {
    return value_.is_object() ? value_.entry().object()->next_field_expiry() : std::nullopt;
  }

  // Calls visit(const Field&) for a few fields, or for all of a small hash, and returns the next cursor, with
  // the guarantees of Table::scan().
  template <class Visit>
  Cursor scan(Cursor cursor, Visit&& visit) const {
    const auto visit_live = [&](const Field& field) {
      if (is_live(field)) visit(field);
    };
    if (is_table(value_)) {
      return table().nodes()->scan(cursor,
                                   [&](const FieldNode& node) { visit_live(table().field_of(node)); });
    }
    packed_fields::for_each(packed(), visit_live);
    return 0;
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (Cursor cursor = scan(0, visit); cursor != 0;) cursor = scan(cursor, visit);
  }
  // Stops early if `visit` returns false.
  void draw(const Sample& sample, Random& random, const std::function<bool(const Field&)>& visit) const;
  // None if every field has expired.
  std::optional<std::string> random_name(Random& random) const;

  // Returns whether the field is new.
  bool set(Field field, OldExpiry old_expiry = OldExpiry::replace);
  // Names and values by turns. Returns how many were new. An empty hash is filled in one step if they do not
  // expire.
  std::size_t set_all(std::span<const std::string_view> pairs, Expiry expiry = std::nullopt);
  // Says that this many fields are about to be set, so that a hash that will be big becomes so now.
  void expect(std::size_t count);
  // These return whether the field was there.
  bool set_expiry(std::string_view name, Expiry expiry);
  bool erase(std::string_view name);

  // As a command's prefetch, for looking up `name` in a value of any type.
  static bool prefetch(const Value& value, std::string_view name, int round);

 private:
  static bool is_table(const Value& value) {
    if (!value.is_object()) return false;
    const Collection& object = *value.entry().object();
    return typeid(object) == typeid(FieldTable);
  }
  FieldTable& table() const { return value_.object<FieldTable>(); }
  TimedFields& timed() const { return value_.object<TimedFields>(); }
  std::string_view packed() const { return value_.is_object() ? timed().bytes() : value_.bytes(); }
  bool is_live(const Field& field) const { return !field.expiry || *field.expiry >= now_; }

  void draw_packed(const Sample& sample, Random& random,
                   const std::function<bool(const Field&)>& visit) const;
  bool has_long_words() const {
    if (!value_.is_object()) return value_.variant();
    return !is_table(value_) && timed().has_long_words;
  }
  bool is_long(std::string_view word) const { return word.size() > limits_.hash_max_listpack_value; }
  bool fits_packed(std::size_t count) const;
  static bool fits_with_long_words(std::size_t count, std::size_t bytes);
  bool pack(std::span<const std::string_view> pairs);
  void become_table();
  void prepare_for(Expiry& expiry);
  void update_variant();

  Value& value_;
  const EncodingLimits& limits_;
  Time now_;
};

}  // namespace aerie::store
