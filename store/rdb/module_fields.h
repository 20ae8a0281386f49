#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/rdb/input.h"
#include "store/rdb/output.h"

// Redis keeps some types in modules, which all frame their values alike:
//
//   | the type's ID | a tag, a field | a tag, a field | ... | the tag `end` |
//
// The ID and the tags are RDB lengths.
namespace aerie::store::rdb {

enum class FieldTag : std::uint8_t { end, signed_integer, unsigned_integer, single, real, text };

// Nine letters of six bits, then ten bits for the version of the type's layout.
class ModuleId {
 public:
  constexpr explicit ModuleId(std::uint64_t bits) : bits_(bits) {}
  consteval ModuleId(std::string_view name, int version) {
    for (const char letter : name) bits_ = bits_ << 6 | letters.find(letter);
    bits_ = bits_ << 10 | static_cast<std::uint64_t>(version);
  }

  constexpr std::uint64_t bits() const { return bits_; }
  constexpr int version() const { return static_cast<int>(bits_ & 1023); }
  constexpr bool names_same_type(ModuleId other) const { return bits_ >> 10 == other.bits_ >> 10; }
  std::string name() const;

 private:
  static constexpr std::string_view letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

  std::uint64_t bits_ = 0;
};

class FieldWriter {
 public:
  explicit FieldWriter(Output& out) : out_(out) {}

  void begin(ModuleId id) { out_.length(id.bits()); }
  void unsigned_integer(std::uint64_t number) { tagged(FieldTag::unsigned_integer).length(number); }
  void single(float number) { tagged(FieldTag::single).raw(number); }
  void real(double number) { tagged(FieldTag::real).raw(number); }
  void text(std::string_view bytes) { tagged(FieldTag::text).string(bytes); }
  void end() { tagged(FieldTag::end); }

  // For a field that the caller writes, as a long text in slices.
  Output& tagged(FieldTag tag) {
    out_.length(static_cast<std::uint64_t>(tag));
    return out_;
  }

 private:
  Output& out_;
};

// Reads the fields after the ID, and refuses one of another kind than was asked for.
class FieldReader {
 public:
  explicit FieldReader(Input& in) : in_(in) {}

  std::uint64_t unsigned_integer() { return tagged(FieldTag::unsigned_integer).length(); }
  float single() { return tagged(FieldTag::single).raw<float>(); }
  double real() { return tagged(FieldTag::real).raw<double>(); }
  // It lasts until the next read.
  std::string_view text() { return tagged(FieldTag::text).string(); }
  void end() { tagged(FieldTag::end); }
  // Passes over all fields that are left, and the end.
  void skip_rest();

  // For a field that the caller reads, as a long text in slices.
  Input& tagged(FieldTag tag);

 private:
  Input& in_;
};

}  // namespace aerie::store::rdb
