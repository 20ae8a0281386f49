#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "store/types/vset/filter_program.h"

namespace aerie::store::vset {

// Picks some top-level fields out of one element's attributes after another.
class AttributeReader {
 public:
  // The names are sorted and differ, and must outlast the reader.
  explicit AttributeReader(std::span<const std::string_view> names);
  ~AttributeReader();

  // False if the text is no JSON object, lacks one of the fields, or has an object in one.
  bool read(std::string_view text);
  // Of the name with this index. It lasts until the next read().
  const Operand& field(std::size_t index) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace aerie::store::vset
