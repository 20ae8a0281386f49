#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace aerie::admin::top {

// With utf8, the C library's locale must be one of UTF-8, since it knows the characters' widths.
enum class Charset : std::uint8_t { ascii, utf8 };
enum class Style : std::uint8_t { plain, strong, faint, heading, graph, alarm, selected };
enum class Align : std::uint8_t { left, right };

struct Area {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

// A picture made of character cells. What is written outside it is left out.
class Canvas {
 public:
  struct Cell {
    // 0 for the second cell of a wide character.
    wchar_t character = L' ';
    Style style = Style::plain;
  };

  Canvas(int width, int height, Charset charset);

  int width() const { return width_; }
  int height() const { return height_; }
  Charset charset() const { return charset_; }
  const Cell& at(int x, int y) const { return cells_[index(x, y)]; }
  // Lines without styles, and without spaces at their ends.
  std::string text() const;

  // Fills `width` cells with text of any bytes. A backslash is doubled, and what is not a visible character
  // of the charset becomes \xHH for each byte. Text that is too long loses its middle.
  void write(int x, int y, int width, std::string_view text, Style style = Style::plain,
             Align align = Align::left);
  // How many cells it takes to write all of it.
  int width_of(std::string_view text) const;
  // One of the program's own characters, which is one cell wide.
  void put(int x, int y, wchar_t character, Style style);

 private:
  std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y) * static_cast<std::size_t>(width_) + static_cast<std::size_t>(x);
  }

  int width_;
  int height_;
  Charset charset_;
  std::vector<Cell> cells_;
};

}  // namespace aerie::admin::top
