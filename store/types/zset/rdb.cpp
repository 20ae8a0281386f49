#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/double_text.h"
#include "store/containers/records.h"
#include "store/keyspace/views.h"
#include "store/rdb/batch_reader.h"
#include "store/rdb/codec.h"
#include "store/rdb/command_writer.h"
#include "store/rdb/packed.h"
#include "store/types/zset/frozen.h"
#include "store/types/zset/large.h"
#include "store/types/zset/sorted_set.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* repeated_member = "a member comes twice";
constexpr const char* bad_score = "a score is not a number";

void write_scored(Output& out, const Scored& item, ItemCount& count) {
  out.string(item.member);
  out.raw(item.score);
  count.note_item();
}

class FrozenSortedSetWriter final : public FrozenWriter {
 public:
  FrozenSortedSetWriter(LargeSortedSet& set, Compression compression)
      : FrozenWriter(compression), view_(set) {}

 private:
  Frozen& view() override { return view_; }
  void write_head(Output& out) override { count_.write(out, view_.size()); }
  bool write_items(Output& out) override {
    // Members that are skipped take time too.
    constexpr std::size_t min_items = 16;
    out.count_items(min_items);
    return view_.read_some([&](const Scored& item) {
      write_scored(out, item, count_);
      return out.has_time();
    });
  }

  FrozenSortedSet view_;
};

class SortedSetCommandWriter final : public CommandWriter {
 public:
  SortedSetCommandWriter(const Entry& entry, AppendCommand append)
      : CommandWriter(entry, append, "ZADD"), view_(static_cast<LargeSortedSet&>(*entry.object())) {}

 private:
  Frozen& view() override { return view_; }
  bool write_commands() override {
    return view_.read_some([&](const Scored& item) {
      DoubleBuffer digits;
      add_item({format_double(item.score, digits), item.member});
      return has_time();
    });
  }

  FrozenSortedSet view_;
};

double score_from(std::string_view text) {
  const std::optional<double> score = parse_double(text);
  require(score.has_value(), bad_score);
  return *score;
}

class SortedSetReader final : public BatchReader {
 public:
  using BatchReader::BatchReader;

  void start(Code code, int /*version*/) override {
    code_ = code;
    is_first_batch_ = true;
    expect_items(code == Code::zset_ziplist || code == Code::zset_listpack);
  }

 private:
  void read_item() override {
    if (code_ == Code::zset_ziplist) return read_packed(ZiplistReader(in_.string()));
    if (code_ == Code::zset_listpack) return read_packed(ListpackReader(in_.string()));
    add(in_.string());
    add_score(code_ == Code::zset ? in_.raw<double>() : read_text_score());
  }

  template <class Packed>
  void read_packed(Packed packed) {
    while (!packed.done()) {
      add(packed.next());
      add_score(score_from(packed.next()));
    }
  }

  double read_text_score() {
    switch (const auto size = in_.raw<std::uint8_t>()) {
      case 253: return std::numeric_limits<double>::quiet_NaN();
      case 254: return std::numeric_limits<double>::infinity();
      case 255: return -std::numeric_limits<double>::infinity();
      default: return score_from(in_.take(size));
    }
  }

  void add_score(double score) {
    require(!std::isnan(score), bad_score);
    items_.push_back({{}, score});
  }

  void fill(Value& value, Batch members, std::uint64_t to_come) override {
    SortedSet set(value, limits_);
    for (std::size_t index = 0; index < members.size(); ++index) items_[index].member = members[index];
    set.reserve(members.size() + to_come);
    if (std::exchange(is_first_batch_, false) && set.is_packed()) {
      require(!records::has_repeats(members, 1), repeated_member);
      std::sort(items_.begin(), items_.end());
      set.assign(items_);
    } else {
      for (const Scored& item : items_) require(set.insert(item.member, item.score), repeated_member);
    }
    items_.clear();
  }

  Code code_{};
  bool is_first_batch_ = true;
  std::vector<Scored> items_;
};

class SortedSetCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_7_0; }
  Code code_for(const Value& /*value*/, Format /*format*/) const override { return Code::zset; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const SortedSet set = view_of<SortedSet>(value);
    Output output(out, options.compression);
    ItemCount count;
    count.write(output, set.size());
    // From the highest score down, which Redis loads fastest.
    set.for_each({0, set.size()}, true, [&](const Scored& item) { write_scored(output, item, count); });
    count.finish();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    if (entry.form() != Form::object) return nullptr;
    return std::make_unique<FrozenSortedSetWriter>(static_cast<LargeSortedSet&>(*entry.object()),
                                                   options.compression);
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return entry.form() == Form::object ? std::make_unique<SortedSetCommandWriter>(entry, append) : nullptr;
  }

  bool reads(Code code) const override {
    using enum Code;
    return code == zset || code == zset_with_text_scores || code == zset_ziplist || code == zset_listpack;
  }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& limits) const override {
    return std::make_unique<SortedSetReader>(in, limits);
  }
};

constexpr SortedSetCodec codec;

}  // namespace

const Codec& zset_codec = codec;

}  // namespace aerie::store::rdb
