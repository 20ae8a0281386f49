#include "store/keyspace/type_descriptor.h"
#include "store/types/array/array.h"

namespace aerie::store {
namespace {

class ArrayType final : public ObjectType<ArrayObject> {
 public:
  std::string_view name() const override { return "array"; }
  // Redis 8.8 leaves arrays out.
  std::string_view keysizes_name() const override { return ""; }
  std::size_t length(const Value& value) const override {
    return value.object<ArrayObject>().elements.count();
  }

  void add_to_digest(const Value& value, Digest& digest) const override {
    const auto& array = value.object<ArrayObject>();
    digest.then(array.cursor);
    arrays::TextBuffer buffer;
    array.elements.walk(0, arrays::max_index, [&](arrays::Index index, arrays::Cell cell) {
      digest.then(index).then(cell.text(buffer));
      return true;
    });
  }
};

constexpr ArrayType descriptor;

}  // namespace

const TypeDescriptor& array_type = descriptor;

}  // namespace aerie::store
