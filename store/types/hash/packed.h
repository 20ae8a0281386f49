#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "store/containers/packed_word.h"
#include "store/containers/records.h"
#include "store/types/hash/record.h"
#include "store/types/hash/shared_names.h"

// The bytes of a small hash are records (see records.h), one for each field:
//
//   | name | (100 | expiry time (6))? | value |
//
// The value is a PackedWord. So is the name, unless it is a number of shared_names.h:
//
//   | 101 + number |, below 123     or     | 224 + number / 256 | number % 256 |
namespace aerie::store::packed_fields {

inline constexpr std::uint8_t expiry_tag = PackedWord::first_free_tag;
inline constexpr std::uint8_t first_short_number = expiry_tag + 1;
inline constexpr std::uint8_t first_long_number = 256 - shared_names::max_count / 256;

// A record that lies in a hash.
class Record {
 public:
  explicit Record(const char* at) : at_(at) {}

  const char* start() const { return at_; }
  std::optional<shared_names::Number> number() const {
    if (tag() < first_short_number) return std::nullopt;
    if (tag() < first_long_number) return tag() - first_short_number;
    return (tag() - first_long_number) * 256 + static_cast<std::uint8_t>(at_[1]);
  }
  [[gnu::always_inline]] const char* after_name() const {
    if (tag() < first_short_number) return PackedWord::after(at_);
    return at_ + (tag() < first_long_number ? 1 : 2);
  }
  [[gnu::always_inline]] const char* value() const {
    return after_name() + (has_expiry() ? 1 + FieldRecord::stamp_size : 0);
  }
  [[gnu::always_inline]] const char* end() const { return PackedWord::after(value()); }
  std::size_t size() const { return static_cast<std::size_t>(end() - at_); }

  [[gnu::always_inline]] std::string_view name(Digits& digits) const {
    const auto shared = number();
    return shared ? shared_names::names[*shared] : PackedWord::text_at(at_, digits);
  }
  [[gnu::always_inline]] Expiry expiry() const {
    if (!has_expiry()) return std::nullopt;
    return Time(Time::duration(static_cast<std::int64_t>(load<std::uint64_t>(after_name() - 1) >> 16)));
  }
  void count_reference(int change) const noexcept {
    if (const auto shared = number()) shared_names::count_reference(*shared, change);
  }

 private:
  std::uint8_t tag() const { return static_cast<std::uint8_t>(*at_); }
  [[gnu::always_inline]] bool has_expiry() const {
    return static_cast<std::uint8_t>(*after_name()) == expiry_tag;
  }

  const char* at_;
};

// The name of a record that is to be written. Until it is, this holds the reference to a shared one.
class NewName {
 public:
  explicit NewName(std::string_view name)
      : word_(name), number_(word_.is_integer() ? std::nullopt : shared_names::share(name)) {}
  NewName(NewName&& other) noexcept
      : word_(other.word_), number_(std::exchange(other.number_, std::nullopt)) {}
  ~NewName() {
    if (number_) shared_names::count_reference(*number_, -1);
  }

  std::size_t size() const {
    if (!number_) return word_.size();
    return *number_ < first_long_number - first_short_number ? 1 : 2;
  }
  // Only once. Returns the end of what it wrote.
  char* write(char* out) {
    if (!number_) return word_.write(out);
    if (size() == 1) {
      *out++ = static_cast<char>(first_short_number + *number_);
    } else {
      *out++ = static_cast<char>(first_long_number + *number_ / 256);
      *out++ = static_cast<char>(*number_);
    }
    number_.reset();
    return out;
  }

 private:
  PackedWord word_;
  std::optional<shared_names::Number> number_;
};

inline std::size_t size_of(Expiry expiry) { return expiry ? 1 + FieldRecord::stamp_size : 0; }
inline char* write(char* out, Expiry expiry) {
  if (!expiry) return out;
  const std::int64_t time = expiry->time_since_epoch().count();
  *out = static_cast<char>(expiry_tag);
  std::memcpy(out + 1, &time, FieldRecord::stamp_size);
  return out + size_of(expiry);
}

// Calls visit(Record).
template <class Visit>
void for_each_record(std::string_view bytes, Visit visit) {
  for (const char* at = records::begin(bytes); at != records::end(bytes); at = Record(at).end())
    visit(Record(at));
}

// Calls visit(const Field&), whose views may last no longer.
template <class Visit>
void for_each(std::string_view bytes, Visit&& visit) {
  Digits name;
  Digits value;
  for (const char* at = records::begin(bytes); at != records::end(bytes);) {
    const Record record(at);
    at = record.end();
    visit(Field{record.name(name), PackedWord::text_at(record.value(), value), record.expiry()});
  }
}

inline void count_references(std::string_view bytes, int change) noexcept {
  for_each_record(bytes, [&](Record record) { record.count_reference(change); });
}

// Where the field's record starts, or null.
inline const char* find(std::string_view bytes, std::string_view name) {
  const PackedWord word(name);
  for (const char* at = records::begin(bytes); at != records::end(bytes); at = Record(at).end()) {
    const auto number = Record(at).number();
    if (number ? same_bytes(shared_names::names[*number], name) : word.is_at(at)) return at;
  }
  return nullptr;
}

// Changes the record at `old`, or appends one if that is null.
template <class Bytes>
void put(Bytes& storage, const char* old, const Field& field) {
  const PackedWord value(field.value);
  const std::size_t rest = size_of(field.expiry) + value.size();
  char* out = nullptr;
  if (old) {
    const char* after_name = Record(old).after_name();
    out =
        records::resize(storage, after_name, static_cast<std::size_t>(Record(old).end() - after_name), rest);
  } else {
    NewName name(field.name);
    out = name.write(records::append(storage, name.size() + rest));
  }
  value.write(write(out, field.expiry));
}

template <class Bytes>
void erase(Bytes& storage, const char* at) {
  const auto number = Record(at).number();
  records::remove(storage, at, Record(at).size());
  if (number) shared_names::count_reference(*number, -1);
}

}  // namespace aerie::store::packed_fields
