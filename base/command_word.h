#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.h"
#include "base/time.h"

namespace aerie {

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

// Adds a command to `out`, in whatever form its receiver reads: the words of `head`, then those of `tail`.
using AppendCommand = void (*)(std::string& out, std::initializer_list<Word> head,
                               std::span<const std::string_view> tail);

}  // namespace aerie
