// Rewrites a pattern from the syntax that Redis takes into RE2's. They differ in brackets, escapes and what
// may be repeated. Letters are folded here, because RE2 would also fold the bytes of UTF-8 as if they were
// Latin-1.
#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.h"
#include "store/types/array/regex.h"

namespace aerie::store::arrays {
namespace {

using Bytes = std::bitset<256>;

constexpr unsigned max_repetition = 255;

// Each as pairs of a first and a last byte.
constexpr std::string_view word_ranges = "09AZ__az";
constexpr std::string_view space_ranges = "\t\r  ";
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> named_ranges{{
    {"alnum", "09AZaz"},
    {"alpha", "AZaz"},
    {"blank", "\t\t  "},
    {"cntrl", std::string_view("\0\x1f\x7f\x7f", 4)},
    {"digit", "09"},
    {"graph", "!~"},
    {"lower", "az"},
    {"print", " ~"},
    {"punct", "!/:@[`{~"},
    {"space", space_ranges},
    {"upper", "AZ"},
    {"xdigit", "09AFaf"},
}};

[[noreturn]] void refuse(const char* cause) {
  throw RegexError(std::string("invalid regular expression: ") + cause);
}

unsigned byte_of(char character) { return static_cast<unsigned char>(character); }

Bytes bytes_between(unsigned first, unsigned last) {
  Bytes bytes;
  for (unsigned byte = first; byte <= last && byte < bytes.size(); ++byte) bytes.set(byte);
  return bytes;
}

Bytes bytes_in(std::string_view ranges) {
  Bytes bytes;
  for (std::size_t at = 0; at < ranges.size(); at += 2)
    bytes |= bytes_between(byte_of(ranges[at]), byte_of(ranges[at + 1]));
  return bytes;
}

class Translator {
 public:
  Translator(std::string_view pattern, Case letter_case) : rest_(pattern), case_(letter_case) {}

  std::string translate() {
    while (!rest_.empty()) read_piece();
    if (!open_groups_.empty()) refuse("Missing ')'");
    return std::move(out_);
  }

 private:
  struct Group {
    std::size_t start;
    Case outer_case;
  };

  char take() {
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }
  bool accept(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }
  // Reads as far as the digits go. A huge number gives some number above 255.
  std::optional<unsigned> read_number(unsigned base, std::size_t max_digits = std::string_view::npos) {
    std::optional<unsigned> number;
    for (; max_digits > 0 && !rest_.empty(); --max_digits, rest_.remove_prefix(1)) {
      const std::size_t digit = std::string_view("0123456789abcdef", base).find(to_lower(rest_.front()));
      if (digit == std::string_view::npos) break;
      number = std::min(number.value_or(0) * base + static_cast<unsigned>(digit), 1U << 16);
    }
    return number;
  }

  void read_piece() {
    switch (const char first = take()) {
      case '*':
      case '+':
      case '?': return repeat(std::string(1, first));
      case '{': return repeat(read_bounds());
      case '(': return open_group();
      case ')': return open_groups_.empty() ? add_byte(')') : close_group();
      case '[': return read_brackets();
      case '\\': return read_escape();
      case '.':
      case '^':
      case '$': return add_atom(std::string(1, first));
      case '|': out_ += '|'; return add_atom("");
      default: return add_byte(byte_of(first));
    }
  }

  void add_atom(std::string_view text) {
    atom_start_ = out_.size();
    out_ += text;
  }
  void add_byte(unsigned byte) { add_bytes(folded(bytes_between(byte, byte))); }
  void add_bytes(const Bytes& bytes) {
    if (bytes.none()) return add_atom("[^\\x00-\\xff]");
    const auto add_escaped = [&](unsigned byte) {
      constexpr std::string_view digits = "0123456789abcdef";
      out_ += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    };
    add_atom("[");
    for (unsigned byte = 0; byte < bytes.size(); ++byte) {
      if (!bytes[byte]) continue;
      add_escaped(byte);
      while (byte + 1 < bytes.size() && bytes[byte + 1]) ++byte;
      out_ += '-';
      add_escaped(byte);
    }
    out_ += ']';
  }
  Bytes folded(Bytes bytes) const {
    if (case_ == Case::sensitive) return bytes;
    for (unsigned lower = 'a', upper = 'A'; lower <= 'z'; ++lower, ++upper) {
      if (bytes[lower] || bytes[upper]) bytes.set(lower).set(upper);
    }
    return bytes;
  }

  // The last atom, which may be nothing or itself a repetition. Whether it is greedy cannot change the
  // answer.
  void repeat(const std::string& how_often) {
    if (!accept("?") && (accept("*") || accept("+"))) refuse("Invalid use of repetition operators");
    out_.insert(atom_start_, "(?:");
    out_ += ')' + how_often;
  }

  std::string read_bounds() {
    const std::optional<unsigned> low = read_number(10);
    const bool has_comma = accept(",");
    const std::optional<unsigned> high = has_comma ? read_number(10) : low;
    if (low && high && *low > *high) refuse("Invalid contents of {}");
    if (std::max(low, high).value_or(0) > max_repetition) refuse("Maximum repetition in {} larger than 255");
    if (rest_.empty()) refuse("Missing '}'");
    if (!accept("}") || (!low && !has_comma)) refuse("Invalid contents of {}");
    return '{' + std::to_string(low.value_or(0)) + ',' + (high ? std::to_string(*high) : "") + '}';
  }

  void open_group() {
    const Group group{out_.size(), case_};
    if (!accept("?")) {
      ++captures_;
    } else if (!read_options()) {
      return add_atom("");
    }
    open_groups_.push_back(group);
    out_ += "(?:";
    add_atom("");
  }

  // After "(?". Says whether they start a group; otherwise they hold for the rest of the one that is open.
  bool read_options() {
    for (Case chosen = Case::insensitive;;) {
      if (accept("#")) rest_.remove_prefix(std::min(rest_.find(')'), rest_.size()));
      if (accept(":")) return true;
      if (accept(")")) return false;
      if (accept("-")) {
        chosen = Case::sensitive;
      } else if (accept("i")) {
        case_ = chosen;
      } else if (!accept("U") && !accept("r")) {  // These two only choose among matches.
        refuse("Invalid regexp");
      }
    }
  }

  void close_group() {
    out_ += ')';
    atom_start_ = open_groups_.back().start;
    case_ = open_groups_.back().outer_case;
    open_groups_.pop_back();
  }

  // A backslash is an ordinary byte here.
  void read_brackets() {
    const bool is_negated = accept("^");
    Bytes bytes;
    for (bool is_first = true; is_first || !accept("]"); is_first = false) {
      if (rest_.empty()) refuse("Missing ']'");
      if (rest_.size() > 2 && rest_[1] == '-' && rest_[2] != ']') {
        if (byte_of(rest_[0]) > byte_of(rest_[2])) refuse("Invalid character range");
        bytes |= bytes_in(std::string{rest_[0], rest_[2]});
        rest_.remove_prefix(3);
      } else if (accept("[.") || accept("[=")) {
        refuse("Unknown collating element");
      } else if (accept("[:")) {
        bytes |= read_named_class();
      } else {
        const char single = take();
        if (single == '-' && !is_first && !rest_.empty() && rest_[0] != ']')
          refuse("Invalid character range");
        bytes.set(byte_of(single));
      }
    }
    add_bytes(is_negated ? ~folded(bytes) : folded(bytes));
  }

  Bytes read_named_class() {
    for (const auto& [name, ranges] : named_ranges) {
      if (accept(std::string(name) + ":]")) return bytes_in(ranges);
    }
    refuse("Unknown character class name");
  }

  void read_escape() {
    if (rest_.empty()) refuse("Trailing backslash");
    switch (const char letter = take()) {
      case 'a': return add_byte('\a');
      case 'e': return add_byte('\x1b');
      case 'f': return add_byte('\f');
      case 'n': return add_byte('\n');
      case 'r': return add_byte('\r');
      case 't': return add_byte('\t');
      case 'x': return add_byte(read_hexadecimal());
      case 'd': return add_bytes(bytes_in("09"));
      case 'D': return add_bytes(~bytes_in("09"));
      case 's': return add_bytes(bytes_in(space_ranges));
      case 'S': return add_bytes(~bytes_in(space_ranges));
      case 'w': return add_bytes(bytes_in(word_ranges));
      case 'W': return add_bytes(~bytes_in(word_ranges));
      // RE2 cannot tell a word's start from its end.
      case '<':
      case '>':
      case 'b': return add_atom("\\b");
      case 'B': return add_atom("\\B");
      case 'Q':
        while (!rest_.empty() && !accept("\\E")) add_byte(byte_of(take()));
        return add_atom("");
      default:
        if (letter < '0' || letter > '9') return add_byte(byte_of(letter));
        if (letter - '0' > captures_) refuse("Invalid back reference");
        throw RegexError("regular expression backreferences are not supported");
    }
  }

  unsigned read_hexadecimal() {
    if (!accept("{")) return read_number(16, 2).value_or(0);
    const unsigned number = read_number(16).value_or(0);
    if (!accept("}")) refuse("Missing '}'");
    return number;
  }

  std::string_view rest_;
  Case case_;
  std::string out_;
  // Where in `out_` that starts which a repetition would apply to.
  std::size_t atom_start_ = 0;
  std::vector<Group> open_groups_;
  int captures_ = 0;
};

}  // namespace

std::string to_re2_syntax(std::string_view pattern, Case letter_case) {
  return Translator(pattern, letter_case).translate();
}

}  // namespace aerie::store::arrays
