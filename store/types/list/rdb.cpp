#include "store/keyspace/views.h"
#include "store/rdb/batch_reader.h"
#include "store/rdb/codec.h"
#include "store/rdb/command_writer.h"
#include "store/rdb/packed.h"
#include "store/types/list/frozen.h"
#include "store/types/list/list.h"

namespace aerie::store::rdb {
namespace {

// Those of the next chunk. False if there is none.
template <class Visit>
bool read_items(FrozenList& view, Visit visit) {
  return view.read_some([&](ListRun run) {
    Digits digits;
    RunGap gap = run.gap_at(0);
    for (std::size_t left = run.count; left > 0; --left) visit(gap.next().text(digits));
  });
}

class FrozenListWriter final : public FrozenWriter {
 public:
  FrozenListWriter(ListDeque& deque, Compression compression) : FrozenWriter(compression), view_(deque) {}

 private:
  Frozen& view() override { return view_; }
  void write_head(Output& out) override { count_.write(out, view_.size()); }
  bool write_items(Output& out) override {
    return read_items(view_, [&](std::string_view item) {
      out.string(item);
      count_.note_item();
    });
  }

  FrozenList view_;
};

class ListCommandWriter final : public CommandWriter {
 public:
  ListCommandWriter(const Entry& entry, AppendCommand append)
      : CommandWriter(entry, append, "RPUSH"), view_(static_cast<ListDeque&>(*entry.object())) {}

 private:
  Frozen& view() override { return view_; }
  bool write_commands() override {
    return read_items(view_, [&](std::string_view item) { add_item({item}); });
  }

  FrozenList view_;
};

class ListReader final : public BatchReader {
 public:
  using BatchReader::BatchReader;

  void start(Code code, int /*version*/) override {
    code_ = code;
    expect_items(code == Code::list_ziplist);
  }

 private:
  void read_item() override {
    if (code_ == Code::list) return add(in_.string());
    if (code_ == Code::list_of_listpacks) return read_quicklist_node();
    add_all(ZiplistReader(in_.string()));
  }

  void read_quicklist_node() {
    constexpr std::uint64_t one_item = 1;
    constexpr std::uint64_t packed_items = 2;
    const std::uint64_t kind = in_.length();
    if (kind == one_item) return add(in_.string());
    require(kind == packed_items, "a list's node is of an unknown kind");
    add_all(ListpackReader(in_.string()));
  }

  void fill(Value& value, Batch items, std::uint64_t /*to_come*/) override {
    List list(value, limits_);
    for (const std::string_view item : items) list.push(End::back, item);
  }

  Code code_{};
};

class ListCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_7_0; }
  Code code_for(const Value& /*value*/, Format /*format*/) const override { return Code::list; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const List list = view_of<List>(value);
    Output output(out, options.compression);
    ItemCount count;
    count.write(output, list.size());
    list.for_each(0, list.size(), [&](std::string_view item) {
      output.string(item);
      count.note_item();
    });
    count.finish();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    if (entry.form() != Form::object) return nullptr;
    return std::make_unique<FrozenListWriter>(static_cast<ListDeque&>(*entry.object()), options.compression);
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return entry.form() == Form::object ? std::make_unique<ListCommandWriter>(entry, append) : nullptr;
  }

  bool reads(Code code) const override {
    using enum Code;
    return code == list || code == list_ziplist || code == list_of_ziplists || code == list_of_listpacks;
  }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& limits) const override {
    return std::make_unique<ListReader>(in, limits);
  }
};

constexpr ListCodec codec;

}  // namespace

const Codec& list_codec = codec;

}  // namespace aerie::store::rdb
