#include "server/commands/admin/syntax_tree.h"

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace aerie {
namespace {

using Nodes = std::vector<SyntaxNode>;
using enum SyntaxNode::Kind;

constexpr std::string_view ellipsis = "...";
constexpr std::string_view punctuation = "[]<>| ";

// Joins each keyword with the argument that must follow it.
Nodes attach_tokens(Nodes nodes) {
  Nodes joined;
  for (SyntaxNode& node : nodes) {
    const bool follows_token = !joined.empty() && joined.back().kind == token && !joined.back().is_optional;
    if (follows_token && node.token.empty() && !node.is_optional) {
      node.token = joined.back().token;
      joined.pop_back();
    }
    joined.push_back(std::move(node));
  }
  return joined;
}

SyntaxNode as_one(Nodes nodes) {
  nodes = attach_tokens(std::move(nodes));
  return nodes.size() == 1 ? std::move(nodes[0]) : SyntaxNode{.kind = block, .children = std::move(nodes)};
}

class Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(text) {}

  Nodes parse() {
    Nodes nodes = attach_tokens(sequence());
    expect("");
    return nodes;
  }

 private:
  std::string_view peek() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.substr(0, std::max<std::size_t>(1, rest_.find_first_of(punctuation)));
  }
  bool accept(std::string_view symbol) {
    if (peek() != symbol) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }
  void expect(std::string_view symbol) {
    if (!accept(symbol)) throw std::logic_error("malformed syntax: " + std::string(whole_));
  }

  Nodes sequence() {
    Nodes nodes;
    for (std::string_view word = peek();
         !word.empty() && word != "]" && word != ">" && word != "|" && word != ellipsis; word = peek()) {
      accept(word);
      if (word == "[" || word == "<") {
        add_group(nodes, word == "[");
      } else if (std::ranges::any_of(word, [](char c) { return c >= 'a' && c <= 'z'; })) {
        nodes.push_back({.kind = value, .name = word});
      } else {
        nodes.push_back({.kind = token, .token = word});
      }
    }
    return nodes;
  }

  void add_group(Nodes& nodes, bool is_optional) {
    Nodes first = sequence();
    if (peek() == "|") {
      SyntaxNode choice{.kind = one_of, .children = {as_one(std::move(first))}};
      while (accept("|")) choice.children.push_back(as_one(sequence()));
      first = {std::move(choice)};
    }
    const bool repeats = accept(ellipsis);
    expect(is_optional ? "]" : ">");
    // "a b [a b ...]" is one argument.
    if (repeats && nodes.size() >= first.size() && std::equal(first.rbegin(), first.rend(), nodes.rbegin())) {
      nodes.resize(nodes.size() - first.size());
      is_optional = false;
    }
    SyntaxNode& group = nodes.emplace_back(as_one(std::move(first)));
    group.is_optional |= is_optional;
    group.repeats |= repeats;
    group.repeats_token |= repeats && !group.token.empty();
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

std::vector<SyntaxNode> parse_syntax(std::string_view syntax) { return Parser(syntax).parse(); }

}  // namespace aerie
