#include <bit>
#include <cmath>
#include <cstring>

#include "store/types/json/cbor.h"
#include "store/types/json/limits.h"
#include "store/types/json/text_reader.h"

namespace aerie::store::json {
namespace {

void require(bool is_sound) {
  if (!is_sound) throw Refusal("ERR invalid CBOR");
}

double float_from(std::uint64_t bits, std::size_t width) {
  double value = 0;
  if (width == 8) {
    value = std::bit_cast<double>(bits);
  } else if (width == 4) {
    value = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else {
    const auto exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<double>(bits & 1023);
    require(exponent != 31);
    value = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (bits >> 15 != 0) value = -value;
  }
  require(std::isfinite(value));
  return value;
}

// The little-endian typed arrays, and RedisJSON's own tag for bfloat16.
struct ElementType {
  enum class Form : std::uint8_t { unsigned_integer, signed_integer, real, bfloat };

  Form form;
  std::size_t width;
};

ElementType element_type(std::uint64_t tag) {
  using enum ElementType::Form;
  switch (tag) {
    case 64: return {unsigned_integer, 1};
    case 69: return {unsigned_integer, 2};
    case 70: return {unsigned_integer, 4};
    case 71: return {unsigned_integer, 8};
    case 72: return {signed_integer, 1};
    case 77: return {signed_integer, 2};
    case 78: return {signed_integer, 4};
    case 79: return {signed_integer, 8};
    case 84: return {real, 2};
    case 85: return {real, 4};
    case 86: return {real, 8};
    case 65536: return {bfloat, 2};
    default: throw Refusal("ERR unknown CBOR tag");
  }
}

}  // namespace

void CborReader::read(std::string_view piece) {
  for (rest_ = pending_.append(piece); has_whole_slot(); close_what_is_full()) read_slot();
  pending_.erase(0, pending_.size() - rest_.size());
}

BuiltValue CborReader::finish(std::string_view last_piece) {
  rest_ = pending_.empty() ? last_piece : pending_.append(last_piece);
  for (; !is_complete_; close_what_is_full()) read_slot();
  require(rest_.empty());
  return builder_.finish();
}

bool CborReader::has_whole_slot() {
  // A typed array starts with two heads.
  constexpr std::size_t longest_but_for_text = 18;
  if (rest_.size() < longest_but_for_text) return false;
  require(!is_complete_);
  if (!open_.empty() && open_.back().tag) return true;
  const std::string_view start = rest_;
  const Head head = read_head();
  const bool is_whole = head.major != CborMajor::text || head.argument <= rest_.size();
  rest_ = start;
  return is_whole;
}

void CborReader::close_what_is_full() {
  for (; !open_.empty() && open_.back().slots_left == 0; open_.pop_back()) builder_.close();
  is_complete_ = open_.empty();
}

std::string_view CborReader::take(std::uint64_t size) {
  require(size <= rest_.size());
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

CborReader::Head CborReader::read_head() {
  const auto first = static_cast<std::uint8_t>(take(1)[0]);
  Head head{static_cast<CborMajor>(first >> 5), first & 31U, first & 31U};
  if (head.info < 24) return head;
  require(head.info < 28);
  head.argument = 0;
  for (const char byte : take(1U << (head.info - 24)))
    head.argument = head.argument << 8 | static_cast<std::uint8_t>(byte);
  return head;
}

std::string_view CborReader::read_text(Head head) {
  require(head.major == CborMajor::text);
  const std::string_view text = take(head.argument);
  require(is_utf8(text));
  return text;
}

void CborReader::read_slot() {
  if (open_.empty()) return read_value();
  Open& container = open_.back();
  const bool is_name = container.is_object && container.slots_left % 2 == 0;
  --container.slots_left;
  if (is_name) {
    builder_.add_name(read_text(read_head()));
  } else if (container.tag) {
    builder_.add_number(read_typed_element(*container.tag));
  } else {
    read_value();
  }
}

void CborReader::read_value() {
  const Head head = read_head();
  switch (head.major) {
    case CborMajor::positive: return builder_.add_number(number_of(head.argument));
    case CborMajor::negative:
      require(head.argument <= INT64_MAX);
      return builder_.add_number(static_cast<std::int64_t>(~head.argument));
    case CborMajor::bytes:
    case CborMajor::text: return builder_.add_string(read_text(head));
    case CborMajor::array: return open(Kind::array, head.argument);
    case CborMajor::map: return open(Kind::object, head.argument);
    case CborMajor::tag: return open_typed_array(head.argument);
    case CborMajor::simple: return read_simple(head);
  }
}

void CborReader::read_simple(Head head) {
  if (head.info >= 25)
    return builder_.add_number(float_from(head.argument, std::size_t{1} << (head.info - 24)));
  if (head.info == 22) return builder_.add_null();
  require(head.info == 20 || head.info == 21);
  builder_.add_boolean(head.info == 21);
}

void CborReader::open(Kind kind, std::uint64_t length, std::optional<std::uint64_t> tag) {
  require(length <= UINT32_MAX);
  builder_.open(kind);
  open_.push_back({kind == Kind::object, kind == Kind::object ? 2 * length : length, tag});
}

void CborReader::open_typed_array(std::uint64_t tag) {
  const std::size_t width = element_type(tag).width;
  const Head head = read_head();
  require(head.major == CborMajor::bytes && head.argument % width == 0);
  open(Kind::array, head.argument / width, tag);
}

Number CborReader::read_typed_element(std::uint64_t tag) {
  const ElementType type = element_type(tag);
  std::uint64_t bits = 0;
  std::memcpy(&bits, take(type.width).data(), type.width);
  if (type.form == ElementType::Form::unsigned_integer) return number_of(bits);
  if (type.form == ElementType::Form::signed_integer) return extend_sign(bits, type.width);
  return type.form == ElementType::Form::real ? float_from(bits, type.width) : float_from(bits << 16, 4);
}

}  // namespace aerie::store::json
