#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/keyspace/value.h"
#include "store/rdb/collection_builder.h"
#include "store/rdb/input.h"
#include "store/types/stream/rdb_reader.h"

namespace aerie::store::rdb {

// Reads values of every type but strings, one after another, each in as many slices as it takes. Throws
// Damage, after which it is of no more use.
class CollectionReader {
 public:
  CollectionReader(Input& in, const EncodingLimits& limits) : in_(in), limits_(limits), builder_(limits) {}

  void start(Code code, int version);
  // Says whether the value is complete. It may then have nothing in it.
  bool read_some();
  OwnedValue& value() { return *value_; }

 private:
  void read_item();
  void read_list_node();
  void read_timed_field();
  double read_text_score();
  void read_packed(std::string_view bytes);
  template <class Packed>
  void read_items_of(Packed packed);
  void read_timed_fields_of(std::string_view bytes);

  Input& in_;
  const EncodingLimits& limits_;
  CollectionBuilder builder_;

  Code code_ = Code::list;
  bool is_valkey_ = false;
  std::optional<OwnedValue> value_;
  // Of items, of a list's nodes, or 1 for a packed collection.
  std::uint64_t left_ = 0;
  // What a hash's expiry times count from.
  std::uint64_t earliest_ = 0;
  std::optional<StreamReader> stream_;
};

// Reads the number that stands for a module's type, and gives its name.
std::string read_module_name(Input& in);

}  // namespace aerie::store::rdb
