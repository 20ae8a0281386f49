#pragma once

#include <cstddef>
#include <string_view>

#include "store/types/json/encoding.h"
#include "store/types/json/limits.h"
#include "store/types/json/small_vector.h"

namespace aerie::store::json {

// The options of JSON.GET.
struct Layout {
  std::string_view indent;
  std::string_view newline;
  std::string_view space;
};

// Writes JSON text, and throws a Refusal if that grows beyond the budget or max_printed_size.
class Printer {
 public:
  explicit Printer(Budget& budget, const Layout& layout = {})
      : budget_(budget), layout_(layout), has_lines_(!layout.indent.empty() || !layout.newline.empty()) {}

  std::string_view text() const { return {text_.begin(), text_.size()}; }

  // At the top, or as the next element, or after name().
  void value(Ref value);
  // For a container that is in no document.
  void open(Kind kind);
  void name(std::string_view name);
  void close(Kind kind);

 private:
  void start_item();
  void start_line();
  void append(std::string_view bytes) { text_.append(bytes); }
  void append_quoted(std::string_view text);
  void append_escape(unsigned char byte);
  void pay();

  Budget& budget_;
  Layout layout_;
  bool has_lines_;
  // The innermost open container has no item yet.
  bool is_empty_ = true;
  bool follows_name_ = false;
  std::size_t depth_ = 0;
  std::size_t paid_ = 0;
  SmallVector<char, 2048> text_;
};

}  // namespace aerie::store::json
