#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace aerie {

// An argument, as COMMAND DOCS describes it.
struct SyntaxNode {
  enum class Kind : std::uint8_t { value, token, block, one_of };

  Kind kind = Kind::value;
  // Of a value.
  std::string_view name;
  // The keyword that it is, or that comes before it.
  std::string_view token;
  bool is_optional = false;
  bool repeats = false;
  bool repeats_token = false;
  std::vector<SyntaxNode> children;

  bool operator==(const SyntaxNode&) const = default;
};

// Reads a row's `syntax`. Words with no small letter are keywords. Throws std::logic_error if brackets do not
// match.
std::vector<SyntaxNode> parse_syntax(std::string_view syntax);

}  // namespace aerie
