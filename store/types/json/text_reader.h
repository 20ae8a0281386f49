#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "store/types/json/builder.h"

// Reads JSON text, with simdjson. What is not JSON throws a Refusal.
namespace aerie::store::json {

bool is_utf8(std::string_view text);

// With a precision, each array of nothing but numbers becomes one of such floats.
BuiltValue parse(std::string_view text, std::optional<Precision> precision = std::nullopt);

// The same in slices, after a first pass over all the text.
class TextReader {
 public:
  explicit TextReader(std::string_view text);
  ~TextReader();

  // The value, once it is complete.
  std::optional<BuiltValue> read_some();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace aerie::store::json
