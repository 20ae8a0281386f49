#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "store/rdb/codec.h"
#include "store/rdb/words.h"

namespace aerie::store::rdb {

// The base of readers of a count and as many items. It gathers their words in batches, so that a small
// collection is packed in one step.
class BatchReader : public ValueReader {
 public:
  BatchReader(Input& in, const EncodingLimits& limits) : in_(in), limits_(limits) {}

  bool read_some(Value& value) final {
    // The biggest hash that is packed by default fits one batch.
    for (; left_ > 0 && words_.size() < 1024 && words_.bytes() < 2 * work_per_slice; --left_) read_item();
    if (words_.size() > 0) fill(value, words_.views(), left_);
    words_.clear();
    return left_ == 0;
  }

 protected:
  using Batch = std::span<const std::string_view>;

  // For start(). A packed collection is one string, and so one item.
  void expect_items(bool is_packed) { left_ = is_packed ? 1 : in_.count(); }
  void add(std::string_view word) { words_.add(word); }
  template <class Packed>
  void add_all(Packed packed) {
    while (!packed.done()) add(packed.next());
  }

  Input& in_;
  const EncodingLimits& limits_;

 private:
  // Reads an item, and add()s its words.
  virtual void read_item() = 0;
  // `to_come` is the number of items that later batches will bring.
  virtual void fill(Value& value, Batch words, std::uint64_t to_come) = 0;

  Words words_;
  std::uint64_t left_ = 0;
};

}  // namespace aerie::store::rdb
