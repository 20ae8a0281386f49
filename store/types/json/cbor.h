#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/types/json/builder.h"
#include "store/types/json/containers.h"

// CBOR (RFC 8949) with definite lengths, which is how Redis 8.8 saves a document. Both ways work in slices.
namespace aerie::store::json {

enum class CborMajor : std::uint8_t { positive, negative, bytes, text, array, map, tag, simple };

// The bytes and their slicing depend only on the content. The value must stay as it is.
class CborWriter {
 public:
  explicit CborWriter(Ref value) { add(value); }

  bool done() const { return done_; }
  // It lasts until the next call.
  std::string_view write_some();

 private:
  void add(Ref value);
  void add_number(Number number);
  void add_head(CborMajor major, std::uint64_t argument);
  void add_big_endian(std::uint64_t bits, std::size_t width);

  std::vector<Slots> open_;
  // What is left of a string.
  std::string_view text_;
  std::string slice_;
  bool is_slice_given_ = false;
  bool done_ = false;
};

// It also reads the typed arrays of RFC 8746. Whatever is damaged, or is not JSON, throws a Refusal.
// The bytes come in pieces, which may be cut anywhere.
class CborReader {
 public:
  void read(std::string_view piece);
  BuiltValue finish(std::string_view last_piece = {});

 private:
  struct Head {
    CborMajor major;
    // The low five bits.
    unsigned info;
    std::uint64_t argument;
  };
  struct Open {
    bool is_object;
    std::uint64_t slots_left;
    // Of a typed array.
    std::optional<std::uint64_t> tag;
  };

  std::string_view take(std::uint64_t size);
  Head read_head();
  std::string_view read_text(Head head);
  bool has_whole_slot();
  void read_slot();
  void close_what_is_full();
  void read_value();
  void read_simple(Head head);
  void open(Kind kind, std::uint64_t length, std::optional<std::uint64_t> tag = std::nullopt);
  void open_typed_array(std::uint64_t tag);
  Number read_typed_element(std::uint64_t tag);

  // What earlier pieces have left unread.
  std::string pending_;
  std::string_view rest_;
  Builder builder_;
  std::vector<Open> open_;
  bool is_complete_ = false;
};

}  // namespace aerie::store::json
