#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/bytes.h"
#include "base/numbers.h"

// A run is some list items in a row, packed so that it can be walked either way for one byte an item:
//
//   | tag 0 | body 0 | tag 0 ^ tag 1 | body 1 | tag 1 ^ tag 2 | body 2 | tag 2 |
//
// Whoever knows the tag on one side of a link gets the other from it. Beyond the ends the tag is 0.
//
//   tag         body
//   0 to 245    that many bytes of text
//   246 to 253  an integer in 1 to 8 bytes
//   254, 255    | size | text | size |, with sizes of 2 or 8 bytes
namespace aerie::store {

enum class End : std::uint8_t { front, back };

// An item that has been read from a run, or is to be written to one. It does not own its text.
class ListItem {
 public:
  explicit ListItem(std::string_view text) {
    if (const auto number = parse_integer(text)) {
      number_ = *number;
      tag_ = static_cast<std::uint8_t>(first_integer + width_of(number_) - 1);
    } else {
      text_ = text;
      tag_ = text.size() < first_integer ? static_cast<std::uint8_t>(text.size())
             : text.size() <= UINT16_MAX ? medium_text
                                         : long_text;
    }
  }

  static ListItem starting_at(const char* body, std::uint8_t tag) {
    if (tag < first_integer) [[likely]]
      return {tag, {body, tag}, 0};
    if (tag == medium_text) return {tag, {body + 2, load<std::uint16_t>(body)}, 0};
    if (tag == long_text) return {tag, {body + 8, load<std::uint64_t>(body)}, 0};
    std::uint64_t bits = 0;
    std::memcpy(&bits, body, integer_size(tag));
    return {tag, {}, extend_sign(bits, integer_size(tag))};
  }
  static ListItem ending_at(const char* end, std::uint8_t tag) {
    if (tag < first_integer) [[likely]]
      return starting_at(end - tag, tag);
    if (tag == medium_text) return starting_at(end - 4 - load<std::uint16_t>(end - 2), tag);
    if (tag == long_text) return starting_at(end - 16 - load<std::uint64_t>(end - 8), tag);
    return starting_at(end - integer_size(tag), tag);
  }

  std::string_view text(Digits& digits) const { return is_integer() ? digits.print(number_) : text_; }
  std::uint8_t tag() const { return tag_; }
  // What it adds to a run: its body and a link.
  std::size_t size() const {
    if (tag_ < first_integer) [[likely]]
      return 1 + text_.size();
    return 1 + (is_integer() ? integer_size(tag_) : text_.size() + 2 * size_width());
  }
  // Writes size() + 1 bytes: the body, and its links to the tags on both sides.
  void write(char* to, std::uint8_t before, std::uint8_t after) const {
    to[size()] = static_cast<char>(tag_ ^ after);
    *to++ = static_cast<char>(before ^ tag_);
    if (tag_ < first_integer) [[likely]] {
      copy_bytes(to, text_);
    } else if (is_integer()) {
      std::memcpy(to, &number_, integer_size(tag_));
    } else {
      const std::uint64_t length = text_.size();
      std::memcpy(to, &length, size_width());
      copy_bytes(to + size_width(), text_);
      std::memcpy(to + size_width() + length, &length, size_width());
    }
  }

  friend bool operator==(const ListItem& a, const ListItem& b) {
    return a.tag_ == b.tag_ && a.number_ == b.number_ && same_bytes(a.text_, b.text_);
  }

 private:
  static constexpr std::uint8_t first_integer = 246;
  static constexpr std::uint8_t medium_text = 254;
  static constexpr std::uint8_t long_text = 255;

  ListItem(std::uint8_t tag, std::string_view text, std::int64_t number)
      : text_(text), number_(number), tag_(tag) {}

  static std::size_t integer_size(std::uint8_t tag) { return std::size_t{tag} - first_integer + 1; }
  bool is_integer() const { return tag_ >= first_integer && tag_ < medium_text; }
  std::size_t size_width() const { return tag_ == medium_text ? 2 : 8; }

  std::string_view text_;
  std::int64_t number_ = 0;
  std::uint8_t tag_ = 0;
};

// A place between two items of a run, or at one of its ends.
struct RunGap {
  std::uint8_t after() const { return static_cast<std::uint8_t>(*link) ^ before; }
  // These step over an item, and give it.
  ListItem next() {
    before = after();
    const ListItem item = ListItem::starting_at(link + 1, before);
    link += item.size();
    return item;
  }
  ListItem previous() {
    const ListItem item = ListItem::ending_at(link, before);
    link -= item.size();
    before = after();
    return item;
  }

  const char* link;
  std::uint8_t before;
};

// The replacement of some items by one or none: `removed` bytes at `at` give way to added() others.
struct RunEdit {
  std::size_t added() const { return item ? item->size() + 1 : 1; }
  void write(char* to) const {
    if (item) return item->write(to, before, after);
    *to = static_cast<char>(before ^ after);
  }

  std::size_t at;
  std::size_t removed;
  std::uint8_t before;
  std::uint8_t after;
  const ListItem* item;
};

// A view of a run.
struct ListRun {
  // The gap before an item, found from the nearer end.
  RunGap gap_at(std::size_t index) const {
    if (2 * index <= count) {
      RunGap gap{bytes.data(), 0};
      for (; index > 0; --index) gap.next();
      return gap;
    }
    RunGap gap{&bytes.back(), static_cast<std::uint8_t>(bytes.back())};
    for (; index < count; ++index) gap.previous();
    return gap;
  }
  std::size_t offset_of(RunGap gap) const { return static_cast<std::size_t>(gap.link - bytes.data()); }

  RunEdit edit(std::size_t index, std::size_t replaced, const ListItem* item) const {
    const RunGap from = gap_at(index);
    RunGap to = from;
    for (; replaced > 0; --replaced) to.next();
    return {offset_of(from), offset_of(to) - offset_of(from) + 1, from.before, to.after(), item};
  }

  // Passes over `skip` items at one end and visits the next `wanted`. False if visit() has returned false.
  template <class Visit>
  bool walk(End from, std::size_t skip, std::size_t wanted, Visit& visit) const {
    for (RunGap gap = gap_at(from == End::front ? skip : count - skip); wanted > 0; --wanted) {
      if (!visit(from == End::front ? gap.next() : gap.previous())) return false;
    }
    return true;
  }

  // Of up to `maximum` items that equal `wanted`, those nearest to one end.
  struct Matches {
    std::size_t count = 0;
    // Of the gap before the first of them in the run.
    std::size_t offset = 0;
    std::uint8_t tag_before = 0;
  };
  Matches find(const ListItem& wanted, End from, std::size_t maximum) const;
  // Removes what find() has found, by moving the others toward the front. `data` has the run's bytes, or a
  // copy of them. Gives what is left there.
  ListRun remove(char* data, const ListItem& unwanted, const Matches& matches) const;

  std::string_view bytes;
  std::size_t count;
};

inline constexpr ListRun empty_run{{"\0", 1}, 0};

// How big a run may be, and which of a list's runs are compressed.
struct RunLimit {
  // From list-max-listpack-size and list-compress-depth.
  RunLimit(int setting, std::size_t depth) : compress_depth(depth) {
    if (setting >= 0) {
      count = setting == 0 ? 1 : static_cast<std::size_t>(setting);
    } else {
      bytes = std::size_t{2048} << (setting < -5 ? 5 : -setting);
    }
  }
  bool admits(std::size_t run_bytes, std::size_t run_count) const {
    return run_bytes <= bytes && run_count <= count;
  }

  std::size_t bytes = 8192;
  std::size_t count = SIZE_MAX;
  // If not 0, all but this many at each end.
  std::size_t compress_depth;
};

}  // namespace aerie::store
