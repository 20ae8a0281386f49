#include "tests/support/reply.h"

#include <algorithm>
#include <cstdlib>
#include <ostream>
#include <stdexcept>

#include "base/double_text.h"
#include "protocol/words.h"

namespace aerie::test {
namespace {

constexpr std::size_t longest_printed_text = 2000;

std::string abridged(std::string_view text) {
  if (text.size() <= longest_printed_text) return protocol::quote(text);
  return protocol::quote(text.substr(0, longest_printed_text)) + "... (" + std::to_string(text.size()) +
         " bytes)";
}

std::string line(char marker, const std::string& text) { return marker + text + "\r\n"; }

std::string blob(char marker, const std::string& text) {
  return line(marker, std::to_string(text.size())) + text + "\r\n";
}

bool comes_before(const Reply& left, const Reply& right) {
  if (left.is_aggregate() && right.is_aggregate()) {
    return std::ranges::lexicographical_compare(left.elements(), right.elements(), comes_before);
  }
  if (left.is_text() && right.is_text()) return left.text() < right.text();
  if (left.is_integer() && right.is_integer()) return left.integer() < right.integer();
  const auto kind = [](const Reply& reply) {
    return reply.is_text() ? ReplyType::bulk : reply.is_aggregate() ? ReplyType::array : reply.type();
  };
  return kind(left) != kind(right) ? kind(left) < kind(right) : left.bytes() < right.bytes();
}

}  // namespace

Reply::Reply(double value) : type_(ReplyType::real) {
  DoubleBuffer digits;
  text_ = format_double(value, digits);
}
Reply::Reply(const char* text) : Reply(ReplyType::bulk, text) {}
Reply::Reply(std::string_view text) : Reply(ReplyType::bulk, text) {}
Reply::Reply(const std::string& text) : Reply(ReplyType::bulk, text) {}
Reply::Reply(ReplyType type, std::string_view text) : type_(type), text_(text) {}
Reply::Reply(ReplyType type, std::int64_t value) : type_(type), integer_(value) {}
Reply::Reply(std::vector<Reply> elements, ReplyType type) : type_(type), elements_(std::move(elements)) {}

Reply error(std::string_view text) { return {ReplyType::error, text}; }

Reply Reply::read(protocol::ReplyReader& reader) {
  protocol::ReplyToken token;
  reader.next(token);
  if (token.type == ReplyType::attribute) {
    reader.skip(token.elements());
    return read(reader);
  }
  Reply reply(token.type, token.text);
  reply.format_ = token.format;
  if (token.type == ReplyType::integer || token.type == ReplyType::boolean) {
    reply.integer_ = token.integer;
    reply.text_.clear();
  }
  for (std::uint64_t i = 0; i < token.elements(); ++i) reply.elements_.push_back(read(reader));
  return reply;
}

std::vector<Reply> Reply::parse_all(std::string_view bytes) {
  std::vector<Reply> replies;
  for (protocol::ReplyReader reader(bytes); !reader.at_end(); replies.push_back(read(reader))) {
    if (protocol::ReplyReader(reader).skip() != protocol::ReadStatus::ok) {
      throw std::runtime_error("not a whole, well-formed reply: " +
                               abridged(bytes.substr(reader.consumed())));
    }
  }
  return replies;
}

Reply Reply::parse(std::string_view bytes) {
  std::vector<Reply> replies = parse_all(bytes);
  if (replies.size() != 1) throw std::runtime_error("not exactly one reply: " + abridged(bytes));
  return std::move(replies.front());
}

bool Reply::is_nil() const { return protocol::ReplyToken{.type = type_}.is_null(); }

bool Reply::is_text() const {
  return type_ == ReplyType::simple || type_ == ReplyType::bulk || type_ == ReplyType::verbatim;
}

bool Reply::is_aggregate() const {
  return type_ == ReplyType::array || type_ == ReplyType::map || type_ == ReplyType::set ||
         type_ == ReplyType::push;
}

bool Reply::is_error(std::string_view start) const {
  return type_ == ReplyType::error && text_.starts_with(start);
}

void Reply::require(bool condition, std::string_view expected) const {
  if (!condition) throw std::runtime_error("expected " + std::string(expected) + ", but got " + to_string());
}

std::int64_t Reply::integer() const {
  require(is_integer(), "an integer");
  return integer_;
}

double Reply::real() const {
  if (is_integer()) return static_cast<double>(integer_);
  char* end = nullptr;
  const double value = std::strtod(text().c_str(), &end);
  require(!text_.empty() && end == text_.data() + text_.size(), "a number");
  return value;
}

const std::string& Reply::text() const {
  require(is_text() || is_error() || type_ == ReplyType::real || type_ == ReplyType::big_number, "text");
  return text_;
}

bool Reply::contains(std::string_view part) const { return text().find(part) != std::string::npos; }

const std::vector<Reply>& Reply::elements() const {
  require(is_aggregate(), "an aggregate");
  return elements_;
}

std::size_t Reply::size() const { return elements().size(); }

const Reply& Reply::operator[](std::size_t index) const {
  require(index < size(), "an element " + std::to_string(index));
  return elements_[index];
}

const Reply& Reply::field(std::string_view name) const {
  std::size_t index = 0;
  while (index < size() && elements_[index] != name) index += 2;
  require(index + 1 < size(), "a field " + std::string(name));
  return elements_[index + 1];
}

std::vector<std::string> Reply::strings() const {
  std::vector<std::string> texts;
  for (const Reply& element : elements()) texts.push_back(element.text());
  return texts;
}

Reply Reply::sorted() const { return sorted_in_groups(1); }
Reply Reply::sorted_pairs() const { return sorted_in_groups(2); }

Reply Reply::sorted_in_groups(std::size_t group_size) const {
  require(size() % group_size == 0, "pairs");
  std::vector<const Reply*> groups;
  for (std::size_t i = 0; i < size(); i += group_size) groups.push_back(&elements_[i]);
  std::sort(groups.begin(), groups.end(), [&](const Reply* left, const Reply* right) {
    return std::lexicographical_compare(left, left + group_size, right, right + group_size, comes_before);
  });
  std::vector<Reply> ordered;
  for (const Reply* group : groups) ordered.insert(ordered.end(), group, group + group_size);
  return Reply(std::move(ordered), type_);
}

std::string Reply::bytes() const {
  const auto aggregate = [&](char marker, std::size_t length) {
    std::string whole = line(marker, std::to_string(length));
    for (const Reply& element : elements_) whole += element.bytes();
    return whole;
  };
  switch (type_) {
    case ReplyType::simple: return line('+', text_);
    case ReplyType::error: return line('-', text_);
    case ReplyType::integer: return line(':', std::to_string(integer_));
    case ReplyType::bulk: return blob('$', text_);
    case ReplyType::null: return "_\r\n";
    case ReplyType::null_bulk: return "$-1\r\n";
    case ReplyType::null_array: return "*-1\r\n";
    case ReplyType::boolean: return line('#', integer_ != 0 ? "t" : "f");
    case ReplyType::real: return line(',', text_);
    case ReplyType::big_number: return line('(', text_);
    case ReplyType::verbatim: return blob('=', format_ + ':' + text_);
    case ReplyType::map: return aggregate('%', elements_.size() / 2);
    case ReplyType::set: return aggregate('~', elements_.size());
    case ReplyType::push: return aggregate('>', elements_.size());
    default: return aggregate('*', elements_.size());
  }
}

std::string Reply::to_string() const {
  const auto list = [&](const std::string& name) {
    std::string items;
    for (const Reply& element : elements_) items += (items.empty() ? "" : ", ") + element.to_string();
    return name + "(" + items + ")";
  };
  switch (type_) {
    case ReplyType::simple: return "+" + abridged(text_);
    case ReplyType::error: return "error(" + abridged(text_) + ")";
    case ReplyType::integer: return std::to_string(integer_);
    case ReplyType::bulk: return abridged(text_);
    case ReplyType::null: return "nil";
    case ReplyType::null_bulk: return "nil($-1)";
    case ReplyType::null_array: return "nil(*-1)";
    case ReplyType::boolean: return integer_ != 0 ? "true" : "false";
    case ReplyType::real: return "double(" + text_ + ")";
    case ReplyType::big_number: return "big_number(" + text_ + ")";
    case ReplyType::verbatim: return format_ + ":" + abridged(text_);
    case ReplyType::map: return list("map");
    case ReplyType::set: return list("set");
    case ReplyType::push: return list("push");
    default: return list("array");
  }
}

bool operator==(const Reply& left, const Reply& right) {
  const bool alike = left.type_ == right.type_ || (left.is_nil() && right.is_nil()) ||
                     (left.is_text() && right.is_text()) || (left.is_aggregate() && right.is_aggregate());
  return alike && left.integer_ == right.integer_ && left.text_ == right.text_ &&
         left.elements_ == right.elements_;
}

std::ostream& operator<<(std::ostream& out, const Reply& reply) { return out << reply.to_string(); }

}  // namespace aerie::test
