// The fields are unsigned but for those marked:
//
//   items, layers, options, expansion, and for each layer:
//   capacity, error (double), hashes, bits per item (double), bits, 0, the bits (text), items
#include "store/rdb/flat_reader.h"
#include "store/rdb/flat_writer.h"
#include "store/types/bloom/bloom_filter.h"

namespace aerie::store::rdb {
namespace {

constexpr ModuleId id("MBbloom--", 4);
constexpr const char* damaged = "a Bloom filter is damaged";

class BloomReader final : public ValueReader {
 public:
  explicit BloomReader(Input& in) : fields_(in), bits_(in) {}

  void start(Code /*code*/, int version) override {
    require(version == id.version(), "this version of a Bloom filter is not supported");
    items_ = fields_.unsigned_integer();
    layer_count_ = fields_.unsigned_integer();
    require(layer_count_ > 0 && layer_count_ <= FlatArrays::max_count, damaged);
    const std::uint64_t options = fields_.unsigned_integer();
    const auto growth = BloomGrowth::from_saved(options, fields_.unsigned_integer());
    if (!growth) refuse("a Bloom filter has options that are not supported");
    growth_ = *growth;
  }

  bool read_some(Value& value) override {
    auto& filter = value.object<BloomFilter>();
    if (bits_.is_done()) {
      start_layer(filter);
    } else {
      bits_.read_some(filter.arrays());
    }
    if (!bits_.is_done()) return false;
    layer_.items = fields_.unsigned_integer();
    filter.describe_last_layer(layer_);
    if (filter.arrays().count() < layer_count_) return false;
    require(filter.items() == items_, damaged);
    filter.set_growth(growth_);
    fields_.end();
    return true;
  }

 private:
  void start_layer(BloomFilter& filter) {
    layer_.capacity = fields_.unsigned_integer();
    layer_.error = fields_.real();
    layer_.hashes = fields_.unsigned_integer();
    layer_.bits_per_item = fields_.real();
    layer_.bits = fields_.unsigned_integer();
    require(fields_.unsigned_integer() == 0 && layer_.is_valid(), damaged);
    bits_.start(filter.arrays(), layer_.bytes());
  }

  FieldReader fields_;
  FlatReader bits_;
  std::uint64_t items_ = 0;
  std::uint64_t layer_count_ = 0;
  BloomGrowth growth_;
  BloomLayer layer_;
};

class BloomCodec final : public FlatCodec<BloomFilter> {
 public:
  std::optional<ModuleId> module_id() const override { return id; }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<BloomReader>(in);
  }
  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    BloomFilter& filter = object_of(entry);
    return freeze_as_chunks(entry, append, filter.arrays(), "BF.LOADCHUNK", filter.layout().header());
  }

 private:
  std::unique_ptr<FlatWriter> make_writer(const BloomFilter& filter, Compression compression) const override {
    const BloomLayout layout = filter.layout();
    auto writer = std::make_unique<FlatWriter>(compression);
    FieldWriter fields = writer->fields();
    fields.begin(id);
    fields.unsigned_integer(layout.items());
    fields.unsigned_integer(layout.layers.size());
    fields.unsigned_integer(layout.growth.saved_options());
    fields.unsigned_integer(layout.growth.expansion);
    for (const BloomLayer& layer : layout.layers) {
      fields.unsigned_integer(layer.capacity);
      fields.real(layer.error);
      fields.unsigned_integer(layer.hashes);
      fields.real(layer.bits_per_item);
      fields.unsigned_integer(layer.bits);
      fields.unsigned_integer(0);
      writer->add_array(layer.bytes());
      fields.unsigned_integer(layer.items);
    }
    fields.end();
    return writer;
  }
};

constexpr BloomCodec codec;

}  // namespace

const Codec& bloom_codec = codec;

}  // namespace aerie::store::rdb
