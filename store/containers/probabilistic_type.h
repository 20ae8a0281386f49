#pragma once

#include <cstddef>
#include <string_view>

#include "store/keyspace/type_descriptor.h"

// What the Bloom and cuckoo filters, count-min, top-k and t-digest have in common.
namespace aerie::store {

// Such a value keeps its key even with nothing in it, and has one encoding, so commands use the object with
// no view in between. `Derived` has a `type_name` and add_to_digest(). What its default constructor makes is
// only a start for init() or a reader, and never a key's value.
template <class Derived, Type own_type>
class ProbabilisticObject : public CollectionOf<Derived, own_type> {
 public:
  static constexpr Type value_type = own_type;

  bool empty() const final { return false; }
  std::string_view encoding() const final { return "raw"; }
};

template <class Object>
class ProbabilisticType final : public ObjectType<Object> {
 public:
  std::string_view name() const override { return Object::type_name; }
  std::string_view keysizes_name() const override { return ""; }
  std::size_t length(const Value& /*value*/) const override { return 1; }
  void add_to_digest(const Value& value, Digest& digest) const override {
    value.object<Object>().add_to_digest(digest);
  }
  // As in Redis.
  bool allows_copy() const override { return false; }
};

}  // namespace aerie::store
