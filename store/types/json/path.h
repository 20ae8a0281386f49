#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/types/json/node.h"
#include "store/types/json/small_vector.h"

namespace aerie::store::json {

struct Bracket;

// What a path selects under one value.
struct Step {
  enum class Form : std::uint8_t {
    name,         // .a  ["a"]
    index,        // [1]
    wildcard,     // .*  [*]
    descendants,  // ..  which is the value and all under it; another step always follows
    names,        // ["a","b"]
    indexes,      // [1,2]
    slice,        // [1:7:2]
    filter,       // [?(@.a > 1)]
  };

  Form form;
  std::string_view name;
  std::int64_t index = 0;
  // For the last four.
  const Bracket* bracket = nullptr;
};
using Steps = std::span<const Step>;

struct Operand {
  enum class Form : std::uint8_t { literal, from_current, from_root };

  Form form = Form::literal;
  Fragment literal;
  std::vector<Step> steps;
};

struct Condition {
  enum class Form : std::uint8_t {
    any_of,
    all_of,
    exists,
    equal,
    not_equal,
    less,
    less_or_equal,
    greater,
    greater_or_equal,
    matches,
  };

  Form form = Form::exists;
  // For the first two.
  std::vector<Condition> parts;
  Operand left;
  Operand right;
};

struct Bracket {
  std::vector<std::string> names;
  std::vector<std::int64_t> indexes;
  std::int64_t start = 0;
  std::int64_t end = INT64_MAX;
  std::int64_t stride = 1;
  Condition filter;
};

// A path in either of RedisJSON's syntaxes. They differ only in how they start, and in the shape of replies.
class Path {
 public:
  // Throws a Refusal. The text must outlast the path.
  explicit Path(std::string_view text);

  static bool is_legacy(std::string_view text) {
    return !text.starts_with('$') || (text.size() > 1 && text[1] != '.' && text[1] != '[');
  }

  bool is_legacy() const { return is_legacy_; }
  bool is_root() const { return steps_.empty(); }
  // Whether it is made of single names and indexes, and so names one place whatever the document.
  bool is_static() const;
  Steps steps() const { return steps_.view(); }

 private:
  class Parser;

  bool is_legacy_;
  SmallVector<Step, 8> steps_;
  std::vector<std::unique_ptr<Bracket>> brackets_;
};

// The step that selects this member, as text.
std::string step_for_name(std::string_view name);

}  // namespace aerie::store::json
