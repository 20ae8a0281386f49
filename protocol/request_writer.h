#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace aerie::protocol {

// Adds a command to `out` as a RESP array of bulk strings.
void append_command(std::string& out, std::span<const std::string_view> arguments);
void append_command(std::string& out, std::span<const std::string> arguments);
void append_command(std::string& out, std::initializer_list<std::string_view> arguments);

}  // namespace aerie::protocol
