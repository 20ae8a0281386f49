// The fields are unsigned but for the one marked:
//
//   layers, buckets of the first, items, deletes, bucket size, max iterations, expansion, and for each layer:
//   buckets, the slots (text)
#include <array>

#include "store/rdb/flat_reader.h"
#include "store/rdb/flat_writer.h"
#include "store/types/cuckoo/cuckoo_filter.h"

namespace aerie::store::rdb {
namespace {

constexpr ModuleId id("MBbloomCF", 4);
constexpr const char* damaged = "a cuckoo filter is damaged, or is past the limits";

constexpr std::array head_fields{&CuckooLayout::layers,      &CuckooLayout::buckets,
                                 &CuckooLayout::items,       &CuckooLayout::deletes,
                                 &CuckooLayout::bucket_size, &CuckooLayout::max_iterations,
                                 &CuckooLayout::expansion};

class CuckooReader final : public ValueReader {
 public:
  explicit CuckooReader(Input& in) : fields_(in), slots_(in) {}

  void start(Code /*code*/, int version) override {
    require(version == id.version(), "this version of a cuckoo filter is not supported");
    for (const auto field : head_fields) layout_.*field = fields_.unsigned_integer();
    require(layout_.is_valid(), damaged);
  }

  bool read_some(Value& value) override {
    auto& filter = value.object<CuckooFilter>();
    FlatArrays& arrays = filter.arrays();
    if (slots_.is_done()) {
      const std::uint64_t size = layout_.slots_of(arrays.count()).value_or(0);
      require(fields_.unsigned_integer() == size / layout_.bucket_size, damaged);
      slots_.start(arrays, size);
    } else {
      slots_.read_some(arrays);
    }
    if (!slots_.is_done() || arrays.count() < layout_.layers) return false;
    filter.set_layout(layout_);
    fields_.end();
    return true;
  }

 private:
  FieldReader fields_;
  FlatReader slots_;
  CuckooLayout layout_;
};

class CuckooCodec final : public FlatCodec<CuckooFilter> {
 public:
  std::optional<ModuleId> module_id() const override { return id; }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<CuckooReader>(in);
  }
  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    CuckooFilter& filter = object_of(entry);
    return freeze_as_chunks(entry, append, filter.arrays(), "CF.LOADCHUNK", filter.layout().header());
  }

 private:
  std::unique_ptr<FlatWriter> make_writer(const CuckooFilter& filter,
                                          Compression compression) const override {
    const CuckooLayout& layout = filter.layout();
    auto writer = std::make_unique<FlatWriter>(compression);
    FieldWriter fields = writer->fields();
    fields.begin(id);
    for (const auto field : head_fields) fields.unsigned_integer(layout.*field);
    for (std::size_t layer = 0; layer < layout.layers; ++layer) {
      const std::size_t size = filter.arrays()[layer].size();
      fields.unsigned_integer(size / layout.bucket_size);
      writer->add_array(size);
    }
    fields.end();
    return writer;
  }
};

constexpr CuckooCodec codec;

}  // namespace

const Codec& cuckoo_codec = codec;

}  // namespace aerie::store::rdb
