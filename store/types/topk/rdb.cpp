// The fields: k, width, depth, decay (double), the counters (text), the leaders (text), and then each
// leader's item with a zero byte after it (text).
//
//   leader: | fingerprint (4) | length (4) | ignored (8) | count (4) | ignored (4) |
//
// The last four bytes of the first leader, which are padding to Redis, hold TopK::additions().
#include <array>
#include <string>

#include "store/rdb/flat_reader.h"
#include "store/rdb/flat_writer.h"
#include "store/types/topk/top_k.h"

namespace aerie::store::rdb {
namespace {

using Leader = TopK::Leader;
static_assert(sizeof(Leader) == 24 && sizeof(TopK::Counter) == 8, "they are saved as they lie in memory");

constexpr ModuleId id("TopK-TYPE", 0);
constexpr const char* damaged = "a top-k is damaged, or is past the limits";

class TopKReader final : public ValueReader {
 public:
  explicit TopKReader(Input& in) : fields_(in), array_(in) {}

  void start(Code /*code*/, int version) override {
    require(version == id.version(), "this version of a top-k is not supported");
    shape_ = {fields_.unsigned_integer(), fields_.unsigned_integer(), fields_.unsigned_integer(),
              fields_.real()};
    require(shape_.is_valid(), damaged);
  }

  bool read_some(Value& value) override {
    auto& top = value.object<TopK>();
    FlatArrays& arrays = top.arrays();
    if (!array_.is_done()) {
      array_.read_some(arrays);
    } else if (arrays.count() == TopK::counter_array) {
      array_.start(arrays, shape_.counter_bytes());
    } else if (arrays.count() == TopK::leader_array) {
      array_.start(arrays, shape_.leader_bytes());
    } else {
      return read_items(top);
    }
    return false;
  }

 private:
  bool read_items(TopK& top) {
    if (top.shape().k == 0) top.set_head(shape_, top.leader(0).generation);
    for (std::size_t work = 0; work < work_per_slice && !top.has_all_items();) {
      const std::string_view text = fields_.text();
      require(text.ends_with('\0'), damaged);
      top.give_next_item(text.substr(0, text.size() - 1));
      work += work_per_item + text.size();
    }
    if (!top.has_all_items()) return false;
    fields_.end();
    return true;
  }

  FieldReader fields_;
  FlatReader array_;
  TopK::Shape shape_;
};

// The base writes up to the counters. The leaders are then gone over twice: for themselves, and for their
// items.
class TopKWriter final : public FlatWriter {
 public:
  TopKWriter(const TopK& top, Compression compression)
      : FlatWriter(compression), k_(top.shape().k), additions_(top.additions()) {
    fields().begin(id);
    fields().unsigned_integer(k_);
    fields().unsigned_integer(top.shape().width);
    fields().unsigned_integer(top.shape().depth);
    fields().real(top.shape().decay);
    add_array(top.shape().counter_bytes());
    fields().tagged(FieldTag::text).length(top.shape().leader_bytes());
  }

  bool write_some(Output& out, const FlatSource& source) override {
    if (FlatWriter::write_some(out, source)) return true;
    out.count_item();
    if (leaders_written_ < k_) {
      Leader leader = read_leader(source, leaders_written_);
      leader.bytes = nullptr;
      leader.generation = leaders_written_++ == 0 ? additions_ : 0;
      out.raw(leader);
      return true;
    }
    text_.assign(read_leader(source, items_written_).item());
    text_ += '\0';
    FieldWriter(out).text(text_);
    if (++items_written_ < k_) return true;
    FieldWriter(out).end();
    return false;
  }

 private:
  static Leader read_leader(const FlatSource& source, std::size_t index) {
    std::array<char, sizeof(Leader)> bytes;
    source.read(TopK::leader_array, index * bytes.size(), bytes);
    return load<Leader>(bytes.data());
  }

  std::size_t k_;
  std::uint32_t additions_;
  std::size_t leaders_written_ = 0;
  std::size_t items_written_ = 0;
  std::string text_;
};

class TopKCodec final : public FlatCodec<TopK> {
 public:
  std::optional<ModuleId> module_id() const override { return id; }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<TopKReader>(in);
  }

 private:
  std::unique_ptr<FlatWriter> make_writer(const TopK& top, Compression compression) const override {
    return std::make_unique<TopKWriter>(top, compression);
  }
};

constexpr TopKCodec codec;

}  // namespace

const Codec& topk_codec = codec;

}  // namespace aerie::store::rdb
