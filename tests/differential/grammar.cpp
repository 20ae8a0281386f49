#include "tests/differential/grammar.h"

#include <numeric>
#include <stdexcept>

namespace aerie::test::differential {

class Grammar::Parser {
 public:
  explicit Parser(std::string_view text) : whole_(text), rest_(text) {}

  // Alternatives up to a closing bracket, or up to the end if that is empty.
  Node choice_until(std::string_view closer) {
    Node choice{Kind::choice};
    do {
      Node& sequence = choice.children.emplace_back(Node{Kind::sequence});
      while (take_while(" "), !at_any_of("|)]}")) sequence.children.push_back(item());
    } while (take("|"));
    require(closer.empty() ? rest_.empty() : take(closer));
    return choice;
  }

 private:
  Node item() {
    if (take("(")) return choice_until(")");
    if (take("[")) return {.kind = Kind::repeat, .children = {choice_until("]")}, .low = 0, .high = 1};
    if (take("{")) return repeat(Kind::repeat);
    if (take("#{")) return repeat(Kind::counted_repeat);
    Node word{Kind::word};
    while (!at_any_of(" |()[]{}")) word.children.push_back(take("<") ? placeholder() : literal());
    return word.children.size() == 1 ? word.children.front() : word;
  }

  Node repeat(Kind kind) {
    Node body = choice_until("}");
    const std::string maximum = take_while("0123456789");
    return {.kind = kind,
            .children = {std::move(body)},
            .low = 1,
            .high = maximum.empty() ? 4 : std::stoll(maximum)};
  }

  Node placeholder() {
    const std::string name = take_count(rest_.find('>'));
    require(take(">"));
    const std::size_t dots = name.find("..");
    if (dots == std::string::npos) return {.kind = Kind::placeholder, .text = name};
    return {.kind = Kind::range, .low = std::stoll(name), .high = std::stoll(name.substr(dots + 2))};
  }

  Node literal() {
    if (take("\\")) return {.kind = Kind::literal, .text = take_count(1)};
    return {.kind = Kind::literal, .text = take_count(rest_.find_first_of(" |()[]{}<\\"))};
  }

  bool at_any_of(std::string_view stops) const {
    return rest_.empty() || stops.find(rest_.front()) != stops.npos;
  }
  bool take(std::string_view text) { return rest_.starts_with(text) && !take_count(text.size()).empty(); }
  std::string take_while(std::string_view allowed) { return take_count(rest_.find_first_not_of(allowed)); }

  std::string take_count(std::size_t count) {
    std::string taken(rest_.substr(0, count));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void require(bool condition) const {
    if (!condition) throw std::invalid_argument("unbalanced brackets in: " + std::string(whole_));
  }

  std::string_view whole_;
  std::string_view rest_;
};

Grammar::Grammar(std::string_view text) : root_(Parser(text).choice_until("")) {}

Words Grammar::generate(Random& random, const Resolver& resolve) const {
  Words words;
  expand(root_, random, resolve, words);
  return words;
}

void Grammar::expand(const Node& node, Random& random, const Resolver& resolve, Words& words) {
  switch (node.kind) {
    case Kind::literal: words.push_back(node.text); break;
    case Kind::range: words.push_back(std::to_string(random.between(node.low, node.high))); break;
    case Kind::choice: expand(random.pick(node.children), random, resolve, words); break;
    case Kind::placeholder:
      for (std::string& word : resolve(node.text)) words.push_back(std::move(word));
      break;
    case Kind::sequence:
      for (const Node& child : node.children) expand(child, random, resolve, words);
      break;
    case Kind::word: {
      Words pieces;
      for (const Node& child : node.children) expand(child, random, resolve, pieces);
      words.push_back(std::accumulate(pieces.begin(), pieces.end(), std::string()));
      break;
    }
    case Kind::repeat:
    case Kind::counted_repeat: {
      const std::int64_t count = random.between(node.low, node.high);
      if (node.kind == Kind::counted_repeat) words.push_back(std::to_string(count));
      for (std::int64_t i = 0; i < count; ++i) expand(node.children.front(), random, resolve, words);
      break;
    }
  }
}

}  // namespace aerie::test::differential
