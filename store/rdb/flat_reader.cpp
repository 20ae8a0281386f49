#include "store/rdb/flat_reader.h"

#include <algorithm>
#include <cstring>

#include "store/rdb/long_string_reader.h"
#include "store/rdb/module_fields.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* wrong_size = "an array does not have the size that its header gives";
constexpr const char* damaged = "a compressed string is damaged";

}  // namespace

void FlatReader::start(FlatArrays& arrays, std::uint64_t size) {
  require(size > 0, wrong_size);
  require(size <= FlatArrays::max_size, "an array is longer than 4 GB");
  FieldReader fields(in_);
  size_ = size;
  if (size <= work_per_slice) {
    const std::string_view bytes = fields.text();
    require(bytes.size() == size, wrong_size);
    arrays.push_back(size);
    std::memcpy(arrays.fill(arrays.count() - 1, 0, size), bytes.data(), size);
    done_ = size;
    return;
  }
  const Input::StringHead head = fields.tagged(FieldTag::text).string_head();
  require(head.size == size, wrong_size);
  arrays.push_back(size);
  done_ = 0;
  is_compressed_ = head.compressed_size > 0;
  compressed_left_ = head.compressed_size;
}

void FlatReader::read_some(FlatArrays& arrays) {
  char* const rest = arrays.fill(arrays.count() - 1, done_, size_ - done_);
  if (is_compressed_) return expand_some(rest - done_);
  const std::string_view slice = in_.take(std::min(work_per_slice, size_ - done_));
  std::memcpy(rest, slice.data(), slice.size());
  done_ += slice.size();
}

void FlatReader::expand_some(char* array) {
  done_ = expand_up_to(in_, compressed_left_, {array, size_}, done_, done_ + work_per_slice);
  require(!is_done() || compressed_left_ == 0, damaged);
}

}  // namespace aerie::store::rdb
