#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

// What a cluster's node may call itself. Each may be empty, and none can break a line of nodes.conf.
namespace aerie {

inline constexpr std::size_t longest_hostname = 255;
inline constexpr std::size_t longest_node_ip = 45;
inline constexpr std::size_t longest_node_name = 1024;

inline bool is_alphanumeric_or(std::string_view others, std::string_view text) {
  return std::ranges::all_of(text, [&](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           others.find(c) != std::string_view::npos;
  });
}

inline bool is_hostname(std::string_view text) {
  return text.size() <= longest_hostname && is_alphanumeric_or("-.", text);
}
// A number of either family, or a short host name.
inline bool is_node_ip(std::string_view text) {
  return text.size() <= longest_node_ip && is_alphanumeric_or("-.:_%", text);
}
inline bool is_node_name(std::string_view text) {
  return text.size() <= longest_node_name && std::ranges::none_of(text, [](unsigned char c) {
           return c <= ' ' || c == 0x7f || c == ',' || c == '=' || c == '"' || c == '\'' || c == '\\';
         });
}

}  // namespace aerie
