#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.h"
#include "base/time.h"

namespace aerie::protocol {

// A word of a command that the server makes up: text, a number, or a time in Unix milliseconds.
class Word {
 public:
  // NOLINTBEGIN(google-explicit-constructor): words are written as literals.
  Word(std::string_view text) : text_(text) {}
  Word(const std::string& text) : text_(text) {}
  Word(const char* text) : text_(text) {}
  Word(std::int64_t number) : number_(number), is_number_(true) {}
  Word(Time time) : Word(time.time_since_epoch().count()) {}
  // NOLINTEND(google-explicit-constructor)

  std::string_view text(Digits& digits) const { return is_number_ ? digits.print(number_) : text_; }

 private:
  std::string_view text_;
  std::int64_t number_ = 0;
  bool is_number_ = false;
};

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
