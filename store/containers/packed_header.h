#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"

// The headers of SCANDUMP and LOADCHUNK are numbers, one after another, with no padding.
namespace aerie::store {

template <class... Numbers>
void append_packed(std::string& header, Numbers... numbers) {
  (header.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
}

// Takes them from the front. False if there are too few bytes.
template <class... Numbers>
bool take_packed(std::string_view& header, Numbers&... numbers) {
  if (header.size() < (sizeof numbers + ...)) return false;
  ((numbers = load<Numbers>(header.data()), header.remove_prefix(sizeof numbers)), ...);
  return true;
}

}  // namespace aerie::store
