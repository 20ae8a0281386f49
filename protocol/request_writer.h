#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/command_word.h"

namespace aerie::protocol {

// Adds a command to `out` as a RESP array of bulk strings: the words of `head`, then those of `tail`.
void append_command(std::string& out, std::initializer_list<Word> head,
                    std::span<const std::string_view> tail = {});
void append_command(std::string& out, std::span<const std::string> words);

inline std::string encode_command(std::initializer_list<Word> head,
                                  std::span<const std::string_view> tail = {}) {
  std::string out;
  append_command(out, head, tail);
  return out;
}

}  // namespace aerie::protocol
