#pragma once

#include <array>
#include <memory>
#include <optional>

#include "store/rdb/codec.h"

namespace aerie::store::rdb {

// Reads values of any type, one after another, by handing each to its type's ValueReader.
class AnyValueReader {
 public:
  AnyValueReader(Input& in, const EncodingLimits& limits) : in_(in), limits_(limits) {}

  void start(Code code, int version);
  // Says whether the value is complete. It may then have nothing in it.
  bool read_some() { return reader_->read_some(*value_); }
  OwnedValue& value() { return *value_; }

 private:
  void start_as(Type type, Code code, int version);

  Input& in_;
  const EncodingLimits& limits_;
  // They are kept for the sake of their buffers.
  std::array<std::unique_ptr<ValueReader>, all_types.size()> readers_;
  ValueReader* reader_ = nullptr;
  std::optional<OwnedValue> value_;
};

}  // namespace aerie::store::rdb
