#pragma once

#include "store/keyspace/encoding_limits.h"
#include "store/keyspace/value.h"

namespace aerie::store {

// A view for reading only, to which the limits make no difference.
template <class View>
const View view_of(const Value& value) {
  static constexpr EncodingLimits limits;
  return View(const_cast<Value&>(value), limits);
}

}  // namespace aerie::store
