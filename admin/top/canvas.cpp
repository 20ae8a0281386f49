#include "admin/top/canvas.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cwchar>

#include "admin/common/report.h"

namespace aerie::admin::top {
namespace {

// The cells of one character or of one escape, which are never parted.
using Glyph = std::wstring;

// Takes the first from the text.
Glyph take_glyph(std::string_view& text, Charset charset) {
  if (charset == Charset::utf8 && static_cast<unsigned char>(text[0]) >= 0x80) {
    wchar_t character = 0;
    std::mbstate_t state{};
    const std::size_t size = std::mbrtowc(&character, text.data(), text.size(), &state);
    // Characters of no width could hide in a name, or turn the line's direction.
    if (const int width = size <= text.size() ? wcwidth(character) : 0; width > 0) {
      text.remove_prefix(size);
      return width == 1 ? Glyph{character} : Glyph{character, L'\0'};
    }
  }
  const std::string shown = shown_key(text.substr(0, 1));
  text.remove_prefix(1);
  return {shown.begin(), shown.end()};
}

std::vector<Glyph> glyphs_of(std::string_view text, Charset charset) {
  std::vector<Glyph> glyphs;
  while (!text.empty()) glyphs.push_back(take_glyph(text, charset));
  return glyphs;
}

// Names often differ only at their ends, so both are kept.
std::wstring cells_of(const std::vector<Glyph>& glyphs, std::size_t width, wchar_t ellipsis) {
  std::wstring whole;
  for (const Glyph& glyph : glyphs) whole += glyph;
  if (whole.size() <= width) return whole;
  std::wstring start;
  for (auto glyph = glyphs.begin(); start.size() + glyph->size() <= width / 2; ++glyph) start += *glyph;
  start += ellipsis;
  std::wstring end;
  for (auto glyph = glyphs.rbegin(); start.size() + end.size() + glyph->size() <= width; ++glyph)
    end.insert(0, *glyph);
  return start + end;
}

}  // namespace

Canvas::Canvas(int width, int height, Charset charset)
    : width_(std::max(width, 0)),
      height_(std::max(height, 0)),
      charset_(charset),
      cells_(index(0, height_)) {}

void Canvas::write(int x, int y, int width, std::string_view text, Style style, Align align) {
  width = std::min(width, width_ - x);
  if (width <= 0) return;
  const auto size = static_cast<std::size_t>(width);
  std::wstring cells = cells_of(glyphs_of(text, charset_), size, charset_ == Charset::utf8 ? L'…' : L'~');
  cells.insert(align == Align::right ? 0 : cells.size(), size - cells.size(), L' ');
  for (const wchar_t character : cells) put(x++, y, character, style);
}

int Canvas::width_of(std::string_view text) const {
  std::size_t width = 0;
  while (!text.empty()) width += take_glyph(text, charset_).size();
  return static_cast<int>(width);
}

void Canvas::put(int x, int y, wchar_t character, Style style) {
  if (x >= 0 && x < width_ && y >= 0 && y < height_) cells_[index(x, y)] = {character, style};
}

std::string Canvas::text() const {
  std::string text;
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) {
      if (at(x, y).character == L'\0') continue;
      std::array<char, MB_LEN_MAX> bytes{};
      std::mbstate_t state{};
      const std::size_t size = std::wcrtomb(bytes.data(), at(x, y).character, &state);
      if (size <= bytes.size()) text.append(bytes.data(), size);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace aerie::admin::top
