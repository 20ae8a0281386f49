#include "store/types/zset/packed.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/bytes.h"
#include "store/containers/packed_word.h"

namespace aerie::store {
namespace {

using Count = std::uint16_t;

constexpr unsigned double_tag = 8;
constexpr unsigned zero_tag = 9;

constexpr std::size_t size_after(unsigned tag) { return tag < zero_tag ? tag : 0; }

class PackedScore {
 public:
  explicit PackedScore(double score) {
    const std::int64_t whole = std::fabs(score) < 0x1p55 ? static_cast<std::int64_t>(score) : 0;
    if (static_cast<double>(whole) != score) {
      bits_ = std::bit_cast<std::uint64_t>(score);
      return;
    }
    bits_ = static_cast<std::uint64_t>(whole);
    tag_ = static_cast<unsigned>(bits_ <= 255 - zero_tag ? bits_ + zero_tag : width_of(whole));
  }

  std::size_t size() const { return 1 + size_after(tag_); }
  char* write(char* to) const {
    *to = static_cast<char>(tag_);
    std::memcpy(to + 1, &bits_, size_after(tag_));
    return to + size();
  }

  static double read(const char* from) {
    const unsigned tag = static_cast<std::uint8_t>(*from++);
    if (tag >= zero_tag) return tag - zero_tag;
    if (tag == double_tag) return load<double>(from);
    std::int64_t whole = static_cast<std::int8_t>(from[tag - 1]);
    for (unsigned i = tag - 1; i-- > 0;) whole = whole * 256 + static_cast<std::uint8_t>(from[i]);
    return static_cast<double>(whole);
  }

 private:
  std::uint64_t bits_;
  unsigned tag_ = double_tag;
};

std::size_t size_for(const Scored& item) {
  return PackedWord(item.member).size() + PackedScore(item.score).size();
}
char* write(char* to, const Scored& item) {
  return PackedScore(item.score).write(PackedWord(item.member).write(to));
}

// Goes through the items from the first.
class Walk {
 public:
  explicit Walk(std::string_view bytes) : bytes_(bytes), offset_(std::min(bytes.size(), sizeof(Count))) {}

  bool done() const { return offset_ == bytes_.size(); }
  std::size_t rank() const { return rank_; }
  std::size_t offset() const { return offset_; }
  std::string_view member(Digits& digits) const {
    return PackedWord::text_at(bytes_.data() + offset_, digits);
  }
  double score() const { return PackedScore::read(tag()); }
  std::size_t end_offset() const {
    return static_cast<std::size_t>(tag() - bytes_.data()) + 1 +
           size_after(static_cast<std::uint8_t>(*tag()));
  }

  Walk& skip(std::size_t count = 1) {
    for (rank_ += count; count > 0; --count) offset_ = end_offset();
    return *this;
  }
  Walk& skip_to(std::string_view wanted) {
    const PackedWord word(wanted);
    while (!done() && !word.is_at(bytes_.data() + offset_)) skip();
    return *this;
  }
  template <class Cut>
  Walk& skip_before(const Cut& cut) {
    while (!done() && is_before(cut)) skip();
    return *this;
  }

 private:
  const char* tag() const { return PackedWord::after(bytes_.data() + offset_); }
  // A member that is a number is printed only if it must be.
  bool is_before(ScoreCut cut) const { return cut.follows({{}, score()}); }
  bool is_before(const LexCut& cut) const {
    Digits digits;
    return cut.follows({member(digits)});
  }
  bool is_before(const Scored& item) const {
    Digits digits;
    return score() < item.score || (score() == item.score && member(digits) < item.member);
  }

  std::string_view bytes_;
  std::size_t offset_;
  std::size_t rank_ = 0;
};

}  // namespace

std::size_t PackedSortedSet::size() const {
  return value_.bytes().empty() ? 0 : load<Count>(value_.bytes().data());
}

std::optional<double> PackedSortedSet::score(std::string_view member) const {
  const std::optional<Ranked> found = rank(member);
  return found ? std::optional(found->score) : std::nullopt;
}

std::optional<Ranked> PackedSortedSet::rank(std::string_view member) const {
  Walk walk(value_.bytes());
  if (walk.skip_to(member).done()) return std::nullopt;
  return Ranked{walk.rank(), walk.score()};
}

std::size_t PackedSortedSet::count_before(ScoreCut cut) const {
  return Walk(value_.bytes()).skip_before(cut).rank();
}

std::size_t PackedSortedSet::count_before(const LexCut& cut) const {
  return Walk(value_.bytes()).skip_before(cut).rank();
}

void PackedSortedSet::read(std::size_t first, std::span<Scored> items, Digits* digits) const {
  Walk walk(value_.bytes());
  walk.skip(first);
  for (Scored& item : items) {
    item = {walk.member(*digits++), walk.score()};
    walk.skip();
  }
}

void PackedSortedSet::add(Scored item) {
  const std::size_t count = size();
  if (count == 0) return assign({&item, 1});
  const std::size_t at = Walk(value_.bytes()).skip_before(item).offset();
  write(value_.splice(at, 0, size_for(item)), item);
  put(value_.data(), static_cast<Count>(count + 1));
}

// One splice, which may fail, and then a shift, which cannot.
void PackedSortedSet::move(Scored item) {
  Walk walk(value_.bytes());
  const std::size_t place = Walk(walk).skip_before(item).offset();
  const std::size_t from = walk.skip_to(item.member).offset();
  const std::size_t old_size = walk.end_offset() - from;
  const std::size_t new_size = size_for(item);
  value_.splice(from, old_size, new_size);
  char* data = value_.data();
  if (place <= from) {
    std::memmove(data + place + new_size, data + place, from - place);
    write(data + place, item);
  } else {
    std::memmove(data + from, data + from + new_size, place - old_size - from);
    write(data + place - old_size, item);
  }
}

bool PackedSortedSet::erase(std::string_view member) {
  Walk walk(value_.bytes());
  if (walk.skip_to(member).done()) return false;
  cut_out(walk.offset(), walk.end_offset(), 1);
  return true;
}

void PackedSortedSet::erase(Ranks ranks) {
  Walk walk(value_.bytes());
  const std::size_t from = walk.skip(ranks.first).offset();
  cut_out(from, walk.skip(ranks.count).offset(), ranks.count);
}

void PackedSortedSet::cut_out(std::size_t from, std::size_t to, std::size_t count) {
  const std::size_t left = size() - count;
  if (left == 0) return value_.assign(std::string_view());
  value_.splice(from, to - from, 0);
  put(value_.data(), static_cast<Count>(left));
}

void PackedSortedSet::assign(std::span<const Scored> items) {
  if (items.empty()) return value_.assign(std::string_view());
  std::size_t size = sizeof(Count);
  for (const Scored& item : items) size += size_for(item);
  char* to = value_.splice(0, value_.bytes().size(), size);
  put(to, static_cast<Count>(items.size()));
  to += sizeof(Count);
  for (const Scored& item : items) to = write(to, item);
}

}  // namespace aerie::store
