// The fields: width, depth, the total, and the counters row by row (text).
#include "store/rdb/flat_reader.h"
#include "store/rdb/flat_writer.h"
#include "store/types/cms/count_min.h"

namespace aerie::store::rdb {
namespace {

constexpr ModuleId id("CMSk-TYPE", 0);

class CountMinReader final : public ValueReader {
 public:
  explicit CountMinReader(Input& in) : fields_(in), counters_(in) {}

  void start(Code /*code*/, int version) override {
    require(version == id.version(), "this version of a count-min sketch is not supported");
  }

  bool read_some(Value& value) override {
    auto& sketch = value.object<CountMinSketch>();
    if (counters_.is_done()) {
      const CountMinSketch::Shape shape{fields_.unsigned_integer(), fields_.unsigned_integer()};
      require(shape.is_valid(), "a count-min sketch is damaged, or is past the limits");
      sketch.set_head(shape, fields_.unsigned_integer());
      counters_.start(sketch.arrays(), shape.bytes());
    } else {
      counters_.read_some(sketch.arrays());
    }
    if (!counters_.is_done()) return false;
    fields_.end();
    return true;
  }

 private:
  FieldReader fields_;
  FlatReader counters_;
};

class CountMinCodec final : public FlatCodec<CountMinSketch> {
 public:
  std::optional<ModuleId> module_id() const override { return id; }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<CountMinReader>(in);
  }

 private:
  std::unique_ptr<FlatWriter> make_writer(const CountMinSketch& sketch,
                                          Compression compression) const override {
    auto writer = std::make_unique<FlatWriter>(compression);
    FieldWriter fields = writer->fields();
    fields.begin(id);
    fields.unsigned_integer(sketch.shape().width);
    fields.unsigned_integer(sketch.shape().depth);
    fields.unsigned_integer(sketch.total());
    writer->add_array(sketch.shape().bytes());
    fields.end();
    return writer;
  }
};

constexpr CountMinCodec codec;

}  // namespace

const Codec& cms_codec = codec;

}  // namespace aerie::store::rdb
