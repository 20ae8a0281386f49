#include "store/keyspace/type_descriptor.h"
#include "store/keyspace/views.h"
#include "store/types/string/string.h"

namespace aerie::store {
namespace {

class StringType final : public PackedType {
 public:
  std::string_view name() const override { return "string"; }
  std::string_view keysizes_name() const override { return "strings_sizes"; }
  std::size_t length(const Value& value) const override { return view_of<String>(value).size(); }

  std::string_view packed_encoding(const Value& value) const override {
    if (value.is_integer()) return "int";
    return value.variant() || length(value) > String::longest_embedded ? "raw" : "embstr";
  }

  void count_references(std::string_view bytes, int change) const noexcept override {
    compressed::count_reference(bytes, change);
  }

  void add_to_digest(const Value& value, Digest& digest) const override {
    TextBuffer buffer;
    digest.then(view_of<String>(value).text(buffer));
  }
};

constexpr StringType descriptor;

}  // namespace

const TypeDescriptor& string_type = descriptor;

}  // namespace aerie::store
