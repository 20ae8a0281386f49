// The fields are doubles but for the four counts:
//
//   compression, min, max, capacity, centroids, unmerged nodes, compressions, merged weight, unmerged weight,
//   each centroid's mean, each centroid's weight
//
// There is no place for unmerged nodes, since Redis compresses before it saves. A payload is written that
// way. But a replica that loaded a compressed copy would drift from its primary. So a snapshot has all nodes,
// sorted, as its centroids, which to Redis is a finer digest. Two marks are read by Redis as plain zeros:
//
//   an unmerged weight of -0.0   the centroids have yet to be compressed
//   a merged weight of -0.0      the one unmerged node is the value `min`
//
// Redis loads a lone value as a node of no weight, which only the total still counts. One that comes without
// the mark is loaded like that, so that it gives the answers that it would give there.
#include <algorithm>
#include <cmath>
#include <utility>

#include "store/rdb/codec.h"
#include "store/types/tdigest/t_digest.h"

namespace aerie::store::rdb {
namespace {

using Node = TDigest::Node;

constexpr ModuleId id("TDIS-TYPE", 0);
constexpr const char* damaged = "a t-digest is damaged, or is past the limits";
constexpr double marked_zero = -0.0;

bool is_marked(double zero) { return zero == 0 && std::signbit(zero); }
bool is_whole(double number, double min, double max) {
  return number >= min && number <= max && number == std::floor(number);
}

class TDigestReader final : public ValueReader {
 public:
  explicit TDigestReader(Input& in) : fields_(in) {}

  void start(Code /*code*/, int version) override {
    require(version == id.version(), "this version of a t-digest is not supported");
    const double compression = fields_.real();
    require(is_whole(compression, 1, TDigest::max_compression), damaged);
    summary_.compression = static_cast<std::int64_t>(compression);
    summary_.min = fields_.real();
    summary_.max = fields_.real();
    require(fields_.unsigned_integer() == TDigest::capacity_for(summary_.compression), damaged);
    summary_.centroids = fields_.unsigned_integer();
    unmerged_ = fields_.unsigned_integer();
    summary_.compressions = fields_.unsigned_integer();
    summary_.merged_weight = fields_.real();
    summary_.unmerged_weight = fields_.real();
    require(has_sound_head(), damaged);
    weights_read_ = 0;
    weight_ = 0;
  }

  bool read_some(Value& value) override {
    for (std::size_t left = work_per_slice / work_per_item; left > 0; --left) {
      if (nodes_.size() < summary_.centroids) {
        nodes_.resize(nodes_.size() + 1);
        Node& node = nodes_[nodes_.size() - 1];
        node.mean = fields_.real();
        require(std::isfinite(node.mean), damaged);
      } else if (weights_read_ < summary_.centroids) {
        const double weight = nodes_[weights_read_++].weight = fields_.real();
        require(is_whole(weight, 0, summary_.merged_weight - weight_), damaged);
        weight_ += weight;
      } else {
        fields_.end();
        finish(value.object<TDigest>());
        return true;
      }
    }
    return false;
  }

 private:
  bool has_sound_head() const {
    const TDigest::Summary& head = summary_;
    if (!std::isfinite(head.min) || !std::isfinite(head.max)) return false;
    if (unmerged_ > 1 || head.unmerged_weight != static_cast<double>(unmerged_)) return false;
    if (head.centroids == 0 && unmerged_ == 0)
      return head.merged_weight == 0 && head.min == TDigest::Summary().min &&
             head.max == TDigest::Summary().max;
    if (head.centroids == 0) return head.merged_weight == 0 && head.min == head.max;
    return unmerged_ == 0 && head.centroids <= TDigest::capacity_for(TDigest::max_compression) &&
           head.min <= head.max && is_whole(head.merged_weight, 2, TDigest::max_weight);
  }

  void finish(TDigest& digest) {
    if (unmerged_ == 1) {
      nodes_.resize(1);
      nodes_[0] = is_marked(summary_.merged_weight) ? Node{summary_.min, 1} : Node{0, 0};
    }
    if (is_marked(summary_.unmerged_weight)) {
      summary_.unmerged_weight = std::exchange(summary_.merged_weight, 0);
      summary_.centroids = 0;
    }
    summary_.merged_weight = std::abs(summary_.merged_weight);
    summary_.unmerged_weight = std::abs(summary_.unmerged_weight);
    digest.assign(summary_, std::exchange(nodes_, {}));
  }

  FieldReader fields_;
  TDigest::Summary summary_;
  std::uint64_t unmerged_ = 0;
  // It grows with what has been read, and not by what the head claims.
  Block<Node> nodes_;
  std::size_t weights_read_ = 0;
  double weight_ = 0;
};

// A digest's view is a copy. Any write may compress, which changes every node and costs far more than
// copying.
class FrozenCopy final : public Frozen {
 public:
  explicit FrozenCopy(std::span<const Node> original) : nodes(original.size()) {
    std::ranges::copy(original, nodes.begin());
    note_held(nodes.memory(), Cause::change);
  }
  ~FrozenCopy() override { dispose(); }

  Block<Node> nodes;

 private:
  void detach() override {}
  bool release_some() override {
    nodes.clear();
    return false;
  }
};

class TDigestWriter final : public FrozenWriter {
 public:
  explicit TDigestWriter(const TDigest& digest)
      : FrozenWriter(Compression::off),
        copy_(digest.nodes()),
        summary_(digest.summary()),
        needs_compression_(digest.needs_compression()),
        is_lone_(summary_.weight() == 1),
        centroids_(is_lone_ ? 0 : digest.nodes().size()) {}

 private:
  Frozen& view() override { return copy_; }

  void write_head(Output& out) override {
    if (needs_compression_) TDigest::sort(copy_.nodes);
    FieldWriter fields(out);
    fields.begin(id);
    fields.real(static_cast<double>(summary_.compression));
    fields.real(summary_.min);
    fields.real(summary_.max);
    fields.unsigned_integer(TDigest::capacity_for(summary_.compression));
    fields.unsigned_integer(centroids_);
    fields.unsigned_integer(is_lone_ ? 1 : 0);
    fields.unsigned_integer(summary_.compressions);
    if (is_lone_) {
      fields.real(copy_.nodes[0].weight == 1 ? marked_zero : 0);
      fields.real(1);
    } else {
      fields.real(summary_.weight());
      fields.real(needs_compression_ ? marked_zero : 0);
    }
  }

  bool write_items(Output& out) override {
    FieldWriter fields(out);
    if (written_ == 2 * centroids_) {
      fields.end();
      return false;
    }
    fields.real(written_ < centroids_ ? copy_.nodes[written_].mean
                                      : copy_.nodes[written_ - centroids_].weight);
    out.count_item();
    ++written_;
    return true;
  }

  FrozenCopy copy_;
  TDigest::Summary summary_;
  bool needs_compression_;
  bool is_lone_;
  std::size_t centroids_;
  std::size_t written_ = 0;
};

class TDigestCodec final : public ModuleCodec {
 public:
  std::optional<ModuleId> module_id() const override { return id; }
  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const auto& digest = value.object<TDigest>();
    TDigestWriter writer = options.is_payload ? TDigestWriter(digest.compressed()) : TDigestWriter(digest);
    while (!writer.write_some(out)) continue;
  }
  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& /*options*/) const override {
    return std::make_unique<TDigestWriter>(ReadOnlyValue(entry).object<TDigest>());
  }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<TDigestReader>(in);
  }
};

constexpr TDigestCodec codec;

}  // namespace

const Codec& tdigest_codec = codec;

}  // namespace aerie::store::rdb
