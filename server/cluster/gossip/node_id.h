#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

#include "base/hex.h"
#include "base/random.h"

namespace aerie::cluster {

// The name of a node or a shard: 40 lower-case letters or digits.
class NodeId {
 public:
  static constexpr std::size_t length = 40;

  static std::optional<NodeId> parse(std::string_view text) {
    const auto is_allowed = [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'); };
    if (text.size() != length || !std::ranges::all_of(text, is_allowed)) return std::nullopt;
    NodeId id;
    text.copy(id.text_.data(), length);
    return id;
  }
  static NodeId draw(Random& random) {
    NodeId id;
    for (char& digit : id.text_) digit = hex_digits[random.below(hex_digits.size())];
    return id;
  }

  std::string_view view() const { return {text_.data(), length}; }
  bool operator==(const NodeId& other) const { return view() == other.view(); }
  bool operator<(const NodeId& other) const { return view() < other.view(); }

  struct Hash {
    std::size_t operator()(const NodeId& id) const { return std::hash<std::string_view>()(id.view()); }
  };

 private:
  std::array<char, length> text_{};
};

}  // namespace aerie::cluster
