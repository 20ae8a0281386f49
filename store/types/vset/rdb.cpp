#include <algorithm>
#include <bit>

#include "store/rdb/codec.h"
#include "store/types/vset/frozen.h"
#include "store/types/vset/rdb_layout.h"
#include "store/types/vset/rdb_reader.h"
#include "store/types/vset/vector_set.h"

namespace aerie::store::rdb {
namespace {

using namespace vset;

// Writes the fields of a set as it is when this is made. The nodes come from the caller.
class SetFields {
 public:
  explicit SetFields(const VectorSetObject& set)
      : space_(set.space()),
        m_(set.m()),
        size_(set.size()),
        // The last node's ID is then the number of insertions, which loading takes from there.
        first_id_(set.insertions() - set.size() + 1),
        has_attributes_(set.count_with_attributes() > 0),
        projection_inputs_(set.projection().inputs()),
        matrix_left_(set.projection().bytes()) {}

  void write_head(Output& out) const {
    FieldWriter fields(out);
    fields.begin(layout::module_id);
    fields.unsigned_integer(space_.dimensions());
    fields.unsigned_integer(size_);
    fields.unsigned_integer(static_cast<std::uint64_t>(space_.quantization()) | m_ << layout::m_shift);
    fields.unsigned_integer((projection_inputs_ > 0 ? layout::has_projection : 0) |
                            (has_attributes_ ? layout::has_attributes : 0));
    if (projection_inputs_ == 0) return;
    fields.unsigned_integer(projection_inputs_);
    fields.tagged(FieldTag::text).length(matrix_left_.size());
  }

  // False if none of it was left.
  bool write_some_of_matrix(Output& out) {
    if (matrix_left_.empty()) return false;
    const std::string_view slice = matrix_left_.substr(0, work_per_slice);
    out.take_whole_slice().append(slice);
    matrix_left_.remove_prefix(slice.size());
    return true;
  }

  // In node version 0, for which Redis works out each node's longest link by itself.
  void write_node(Output& out, NodeId node, const Element& element, const Links& links) const {
    FieldWriter fields(out);
    fields.text(element.name());
    if (has_attributes_) fields.text(element.attributes());
    fields.text(space_.stored_vector(element));

    fields.unsigned_integer(3 + 2 * (links.level() + 1) + links.count());
    fields.unsigned_integer(first_id_ + node);
    fields.unsigned_integer(links.level());
    for (std::size_t layer = 0; layer <= links.level(); ++layer) {
      const std::span<const NodeId> neighbours = links.in(layer);
      fields.unsigned_integer(neighbours.size());
      fields.unsigned_integer(std::max(neighbours.size(), layer == 0 ? 2 * m_ : m_));
      for (const NodeId neighbour : neighbours) fields.unsigned_integer(first_id_ + neighbour);
    }
    fields.unsigned_integer(std::bit_cast<std::uint64_t>(element.scale()));
    out.count_items(1 + links.count() / 8);
  }

 private:
  Space space_;
  std::size_t m_;
  std::size_t size_;
  std::uint64_t first_id_;
  bool has_attributes_;
  std::size_t projection_inputs_;
  // The matrix never changes, and does not move while its set is frozen.
  std::string_view matrix_left_;
};

class FrozenVectorSetWriter final : public FrozenWriter {
 public:
  FrozenVectorSetWriter(VectorSetObject& set, Compression compression)
      : FrozenWriter(compression), fields_(set), view_(set) {}

 private:
  Frozen& view() override { return view_; }
  void write_head(Output& out) override { fields_.write_head(out); }
  bool write_items(Output& out) override {
    const auto write_node = [&](NodeId node, const Element& element, const Links& links) {
      fields_.write_node(out, node, element, links);
    };
    if (fields_.write_some_of_matrix(out) || view_.read_next(write_node)) return true;
    FieldWriter(out).end();
    return false;
  }

  SetFields fields_;
  FrozenVectorSet view_;
};

class VectorSetCodec final : public ModuleCodec {
 public:
  std::optional<ModuleId> module_id() const override { return layout::module_id; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const auto& set = value.object<VectorSetObject>();
    Output output(out, options.compression);
    SetFields fields(set);
    fields.write_head(output);
    while (fields.write_some_of_matrix(output)) continue;
    for (NodeId node = 0; node < set.size(); ++node)
      fields.write_node(output, node, set.graph().element(node), set.graph().links(node));
    FieldWriter(output).end();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    return std::make_unique<FrozenVectorSetWriter>(static_cast<VectorSetObject&>(*entry.object()),
                                                   options.compression);
  }

  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return make_vector_set_reader(in);
  }
};

constexpr VectorSetCodec codec;

}  // namespace

const Codec& vset_codec = codec;

}  // namespace aerie::store::rdb
