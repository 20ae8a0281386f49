// ARGREP.
#include <algorithm>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#include "base/glob.h"
#include "server/commands/array/common.h"
#include "store/types/array/regex.h"

namespace aerie {
namespace {

using namespace array_commands;
using store::arrays::Regex;

constexpr std::size_t max_predicates = 250;
constexpr std::size_t max_regex_length = 2048;
// Of all of a command's regular expressions together.
constexpr std::size_t max_regex_steps = 20'000;

struct Predicate {
  enum class Kind : std::uint8_t { exact, substring, glob, regex };

  Kind kind;
  std::string pattern;
  std::optional<Regex> regex;
};

// The words after the range.
class Query {
 public:
  explicit Query(ArgumentReader& args) {
    while (!args.done()) read_option(args);
    if (predicates_.empty()) fail(errors::syntax);
    for (Predicate& predicate : predicates_) prepare(predicate);
  }

  bool matches(std::string_view text) {
    if (folds_text_) {
      folded_.assign(text);
      for (char& byte : folded_) byte = to_lower(byte);
    }
    const auto holds = [&](const Predicate& predicate) { return satisfies(predicate, text); };
    return needs_all_ ? std::ranges::all_of(predicates_, holds) : std::ranges::any_of(predicates_, holds);
  }

  std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();
  bool with_values = false;

 private:
  using Kind = Predicate::Kind;

  void read_option(ArgumentReader& args) {
    if (args.accept("EXACT")) {
      add(Kind::exact, args.next());
    } else if (args.accept("MATCH")) {
      add(Kind::substring, args.next());
    } else if (args.accept("GLOB")) {
      add(Kind::glob, args.next());
    } else if (args.accept("RE")) {
      add(Kind::regex, args.next());
    } else if (args.accept("AND")) {
      needs_all_ = true;
    } else if (args.accept("OR")) {
      needs_all_ = false;
    } else if (args.accept("LIMIT")) {
      limit = to_limit(args.next());
    } else if (args.accept("WITHVALUES")) {
      with_values = true;
    } else if (args.accept("NOCASE")) {
      case_ = Case::insensitive;
    } else {
      fail(errors::syntax);
    }
  }

  void add(Kind kind, std::string_view pattern) {
    if (predicates_.size() == max_predicates)
      fail("ERR too many predicates, maximum is " + std::to_string(max_predicates));
    if (kind == Kind::regex && pattern.size() > max_regex_length)
      fail("ERR regular expression is too long, maximum is " + std::to_string(max_regex_length) + " bytes");
    predicates_.push_back({kind, std::string(pattern), std::nullopt});
  }

  void prepare(Predicate& predicate) {
    if (predicate.kind == Kind::substring && case_ == Case::insensitive) {
      predicate.pattern = lowercase(predicate.pattern);
      folds_text_ = true;
    }
    if (predicate.kind != Kind::regex) return;
    if (predicate.pattern.empty()) fail("ERR regular expression is empty");
    try {
      regex_steps_ += predicate.regex.emplace(predicate.pattern, case_).steps();
    } catch (const store::arrays::RegexError& error) {
      fail(std::string("ERR ") + error.what());
    }
    if (regex_steps_ > max_regex_steps) fail("ERR regular expression is too complex");
  }

  bool satisfies(const Predicate& predicate, std::string_view text) const {
    if (predicate.regex) return predicate.regex->is_found_in(text);
    const std::string& pattern = predicate.pattern;
    if (predicate.kind == Kind::exact)
      return case_ == Case::sensitive ? text == pattern : is_keyword(text, pattern);
    // Unlike in KEYS, not even "*" matches the empty text.
    if (predicate.kind == Kind::glob)
      return text.empty() ? pattern.empty() : glob_match(pattern, text, case_);
    if (folds_text_) text = folded_;
    // Unlike find(), this never takes quadratic time.
    return memmem(text.data(), text.size(), pattern.data(), pattern.size()) != nullptr;
  }

  std::vector<Predicate> predicates_;
  bool needs_all_ = false;
  Case case_ = Case::sensitive;
  std::size_t regex_steps_ = 0;
  bool folds_text_ = false;
  std::string folded_;
};

// Nothing stands for the array's last index.
std::optional<Index> to_bound(std::string_view word) {
  if (word == "+") return std::nullopt;
  return word == "-" ? 0 : to_index(word);
}

void argrep(Call& call) {
  const std::string_view key = call.args.next();
  const std::optional<Index> from = to_bound(call.args.next());
  const std::optional<Index> to = to_bound(call.args.next());
  Query query(call.args);

  const auto array = call.read<Array>(key);
  if (!array) return call.reply.array(0);
  const Tree& elements = elements_of(array);
  const Index last = elements.length() - 1;
  const auto header = call.reply.defer();
  std::uint64_t count = 0;
  TextBuffer buffer;
  elements.walk(from.value_or(last), to.value_or(last), [&](Index index, Cell cell) {
    if (!query.matches(cell.text(buffer))) return true;
    if (query.with_values) {
      reply_element(call.reply, index, cell);
    } else {
      reply_index(call.reply, index);
    }
    return ++count < query.limit && !call.reply.abandoned();
  });
  call.reply.finish_array(header, count);
}

}  // namespace

void add_array_grep_command(CommandTable& table) {
  table.add(Group::array, AclCategory::array,
            {{.name = "argrep",
              .run = argrep,
              .arity = -6,
              .flags = CommandFlag::readonly,
              .keys = {first_key(KeyUse::ro_access)},
              .syntax = "key start end <EXACT string | MATCH string | GLOB pattern | RE pattern> "
                        "[<EXACT string | MATCH string | GLOB pattern | RE pattern> ...] [AND | OR] "
                        "[LIMIT limit] [WITHVALUES] [NOCASE]",
              .summary = "Finds the elements in a range of an array that match texts or patterns."}});
}

}  // namespace aerie
