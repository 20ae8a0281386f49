#include "store/keyspace/type_descriptor.h"
#include "store/types/json/cbor.h"
#include "store/types/json/document.h"

namespace aerie::store {
namespace {

class JsonType final : public ObjectType<json::Document> {
 public:
  std::string_view name() const override { return "ReJSON-RL"; }
  std::string_view keysizes_name() const override { return ""; }
  std::size_t length(const Value& /*value*/) const override { return 1; }

  void add_to_digest(const Value& value, Digest& digest) const override {
    for (json::CborWriter writer(value.object<json::Document>().root()); !writer.done();)
      digest.then(writer.write_some());
  }
};

constexpr JsonType descriptor;

}  // namespace

const TypeDescriptor& json_type = descriptor;

}  // namespace aerie::store
