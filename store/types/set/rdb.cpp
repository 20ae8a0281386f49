#include <algorithm>

#include "store/keyspace/views.h"
#include "store/rdb/batch_reader.h"
#include "store/rdb/codec.h"
#include "store/rdb/command_writer.h"
#include "store/rdb/packed.h"
#include "store/types/set/set.h"

namespace aerie::store::rdb {
namespace {

class FrozenSetWriter final : public FrozenWriter {
 public:
  FrozenSetWriter(MemberTable& set, Compression compression)
      : FrozenWriter(compression), view_(set.freeze()) {}

 private:
  Frozen& view() override { return *view_; }
  void write_head(Output& out) override { count_.write(out, view_->size()); }
  bool write_items(Output& out) override {
    const auto write = [&](const MemberTable::Node& node) {
      out.string(node.key());
      count_.note_item();
    };
    out.count_item();
    return view_->read_some(write, write);
  }

  std::unique_ptr<FrozenTable<MemberTable::Node>> view_;
};

class SetCommandWriter final : public CommandWriter {
 public:
  SetCommandWriter(const Entry& entry, AppendCommand append)
      : CommandWriter(entry, append, "SADD"), view_(static_cast<MemberTable&>(*entry.object()).freeze()) {}

 private:
  Frozen& view() override { return *view_; }
  bool write_commands() override {
    const auto add = [&](const MemberTable::Node& node) { add_item({node.key()}); };
    return view_->read_some(add, add);
  }

  std::unique_ptr<FrozenTable<MemberTable::Node>> view_;
};

class SetReader final : public BatchReader {
 public:
  using BatchReader::BatchReader;

  void start(Code code, int /*version*/) override {
    code_ = code;
    is_first_batch_ = true;
    expect_items(code != Code::set);
  }

 private:
  void read_item() override {
    if (code_ == Code::set_intset) return add_all(IntsetReader(in_.string()));
    if (code_ == Code::set_listpack) return add_all(ListpackReader(in_.string()));
    add(in_.string());
  }

  void fill(Value& value, Batch members, std::uint64_t /*to_come*/) override {
    Set set(value, limits_);
    const auto is_integer = [](std::string_view member) { return parse_integer(member).has_value(); };
    // Packing keeps the order, which adding would not where the first members are integers. A listpack stays
    // one even if all are.
    const bool may_pack = std::exchange(is_first_batch_, false) &&
                          (code_ == Code::set_listpack || !std::ranges::all_of(members, is_integer));
    if (may_pack && set.pack(members)) return;
    require(set.add_all(members) == members.size(), "a member comes twice");
  }

  Code code_{};
  bool is_first_batch_ = true;
};

class SetCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_7_0; }
  Code code_for(const Value& /*value*/, Format /*format*/) const override { return Code::set; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const Set set = view_of<Set>(value);
    Output output(out, options.compression);
    ItemCount count;
    count.write(output, set.size());
    set.for_each([&](std::string_view member) {
      output.string(member);
      count.note_item();
    });
    count.finish();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    if (entry.form() != Form::object) return nullptr;
    return std::make_unique<FrozenSetWriter>(static_cast<MemberTable&>(*entry.object()), options.compression);
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return entry.form() == Form::object ? std::make_unique<SetCommandWriter>(entry, append) : nullptr;
  }

  bool reads(Code code) const override {
    using enum Code;
    return code == set || code == set_intset || code == set_listpack;
  }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& limits) const override {
    return std::make_unique<SetReader>(in, limits);
  }
};

constexpr SetCodec codec;

}  // namespace

const Codec& set_codec = codec;

}  // namespace aerie::store::rdb
