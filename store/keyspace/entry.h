#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/time.h"
#include "store/keyspace/type.h"
#include "store/memory/held_bytes.h"

namespace aerie::store {

class Collection;

// What an entry's payload is.
enum class Form : std::uint8_t {
  inlined,  // The value's bytes.
  integer,  // A number, in as few bytes as it needs.
  outside,  // An Entry::Outside, for bytes that are too many to be inlined.
  object,   // A pointer to a Collection.
};

// A key and its value in one allocation:
//
//   | flags | key size | payload size | access (3) | long key size (4)? | key | payload | expiry (6 or 14)? |
//
// A key size of 255 says that the long one follows. An expiry before 1970 or after the year 10889 is six
// bytes of ones and then eight of time. Only Value changes the type, the payload and the expiry.
class Entry {
 public:
  static constexpr std::size_t largest_payload = 255;
  static constexpr std::uint32_t access_mask = 0xffffff;

  // In a payload, each of the two takes six bytes.
  struct Outside {
    using Packed = std::array<char, 12>;

    static Outside read(const char* payload) {
      const std::uint64_t address = load<std::uint64_t>(payload) << 16 >> 16;
      return {reinterpret_cast<char*>(address), load<std::uint64_t>(payload + 4) >> 16};
    }
    Packed packed() const {
      Packed bytes;
      std::memcpy(bytes.data(), &data, 6);
      std::memcpy(bytes.data() + 6, &size, 6);
      return bytes;
    }

    char* data;
    std::size_t size;
  };

  Type type() const {
    if (type_code_ < compressed_string) return static_cast<Type>(type_code_);
    return is_compressed() ? Type::string : type_of_object();
  }
  // Mostly one comparison, where `wanted` is a constant.
  bool is(Type wanted) const {
    if (type_code_ == code_of(wanted)) return has_header_code(wanted) || type_of_object() == wanted;
    return wanted == Type::string && is_compressed();
  }
  // A string whose bytes() are not its text: see store/compression/strings.h.
  bool is_compressed() const { return type_code_ == compressed_string; }
  // Whether bytes() may refer to something that values share: see TypeDescriptor::count_references().
  bool has_references() const {
    return is_compressed() || (type_code_ == code_of(Type::hash) && form() != Form::object);
  }
  Form form() const { return static_cast<Form>(form_); }
  // For bytes, a bit whose meaning is the type's, such as "a set of integers". For an object it says that
  // fields expire.
  bool variant() const { return variant_; }
  bool has_expiring_fields() const { return variant_ && form() == Form::object; }

  [[gnu::always_inline]] std::string_view key() const {
    if (key_size_ != long_key) [[likely]]
      return {tail(), key_size_};
    return {tail() + sizeof(std::uint32_t), load<std::uint32_t>(tail())};
  }

  bool has_expiry() const { return has_expiry_; }
  [[gnu::always_inline]] Expiry expiry() const {
    if (!has_expiry_) return std::nullopt;
    const char* at = payload() + payload_size_;
    const auto near = static_cast<std::int64_t>(load<std::uint64_t>(at - 2) >> 16);
    return Time(Time::duration(near == far_mark ? load<std::int64_t>(at + near_size) : near));
  }
  // The earliest of its own expiry and its fields'.
  Expiry next_due_time() const;
  bool expired_by(Time now) const { return has_expiry_ && *expiry() < now; }

  // For the forms `inlined` and `outside`.
  [[gnu::always_inline]] std::string_view bytes() const {
    if (form() == Form::inlined) return {payload(), payload_size_};
    const auto outside = Outside::read(payload());
    return {outside.data, outside.size};
  }
  [[gnu::always_inline]] std::int64_t integer() const {
    // The header and the payload make at least seven bytes, so this reads the eight that end with the payload
    // only where there is a key.
    const unsigned unused = 64 - 8U * payload_size_;
    if (key_size_ > 0) return load<std::int64_t>(payload() + payload_size_ - 8) >> unused;
    std::uint64_t bits = 0;
    std::memcpy(&bits, payload(), payload_size_);
    return extend_sign(bits, payload_size_);
  }
  Collection* object() const { return load<Collection*>(payload()); }

  // When or how often the key was used: see AccessClock.
  std::uint32_t access() const { return load<std::uint32_t>(&payload_size_) >> 8; }
  void set_access(std::uint32_t access) { std::memcpy(access_.data(), &access, access_.size()); }

  // Compared with Keyspace's mark, it says whether the running snapshot has this entry.
  bool mark() const { return mark_; }
  void set_mark(bool mark) { mark_ = mark; }

  // The size of this allocation.
  std::size_t size() const { return head_size(key().size()) + payload_size_ + expiry_size(expiry()); }
  // The same, near enough for prefetching, and from the header alone.
  std::size_t usual_size() const {
    return sizeof(Entry) + key_size_ + payload_size_ + has_expiry_ * near_size;
  }
  // All that the key and its value take.
  std::size_t memory() const;

  // Moves the entry and what its payload points to, if compaction asks for that, and gives its place.
  static Entry* relocate(Entry* entry);
  // Frees the entry and its value, leaving a big value to the reclaimer.
  static void destroy(Entry* entry, Cause cause = Cause::deletion) noexcept;

 private:
  friend class Value;
  static constexpr std::uint8_t compressed_string = 6;
  static constexpr std::uint8_t ask_the_object = 7;
  static constexpr std::uint8_t long_key = 255;
  static constexpr std::size_t near_size = 6;
  static constexpr std::int64_t far_mark = (std::int64_t{1} << 48) - 1;

  static constexpr std::uint8_t code_of(Type type) {
    return has_header_code(type) ? static_cast<std::uint8_t>(type) : ask_the_object;
  }
  Type type_of_object() const;
  void count_references(int change) const noexcept;
  static bool is_near(Time time) {
    return static_cast<std::uint64_t>(time.time_since_epoch().count()) < std::uint64_t{far_mark};
  }
  static std::size_t expiry_size(Expiry expiry) {
    if (!expiry) return 0;
    return is_near(*expiry) ? near_size : near_size + sizeof(std::int64_t);
  }
  static std::size_t head_size(std::size_t key_size) {
    return sizeof(Entry) + (key_size < long_key ? 0 : sizeof(std::uint32_t)) + key_size;
  }

  const char* tail() const { return reinterpret_cast<const char*>(this + 1); }
  [[gnu::always_inline]] const char* payload() const { return key().data() + key().size(); }
  [[gnu::always_inline]] char* payload() { return const_cast<char*>(key().data() + key().size()); }

  // The reverse of integer(), for an entry that has a key and a number of the same width.
  bool holds_integer_of(std::size_t width) const {
    return form() == Form::integer && payload_size_ == width && key_size_ > 0;
  }
  void set_integer(std::int64_t number) {
    char* word = payload() + payload_size_ - 8;
    const unsigned unused = 64 - 8U * payload_size_;
    const std::uint64_t before = load<std::uint64_t>(word) & ((std::uint64_t{1} << unused) - 1);
    put(word, before | static_cast<std::uint64_t>(number) << unused);
  }

  // An entry of `size` bytes that has its key, and no payload yet.
  static Entry* allocate(std::string_view key, std::size_t size);
  void write_expiry(Expiry expiry);

  std::uint8_t type_code_ : 3 = 0;
  std::uint8_t form_ : 2 = 0;
  std::uint8_t has_expiry_ : 1 = 0;
  std::uint8_t variant_ : 1 = 0;
  std::uint8_t mark_ : 1 = 0;
  std::uint8_t key_size_ = 0;
  std::uint8_t payload_size_ = 0;
  std::array<std::uint8_t, 3> access_{};
};

static_assert(sizeof(Entry) == 6);

}  // namespace aerie::store
