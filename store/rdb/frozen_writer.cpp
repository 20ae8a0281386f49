#include "store/rdb/frozen_writer.h"

#include <array>
#include <new>
#include <utility>

#include "store/keyspace/frozen_string.h"
#include "store/keyspace/views.h"
#include "store/types/hash/packed.h"
#include "store/types/hash/table.h"
#include "store/types/list/deque.h"
#include "store/types/list/frozen.h"
#include "store/types/set/table.h"
#include "store/types/stream/frozen.h"
#include "store/types/stream/rdb_writer.h"
#include "store/types/string/long_string_writer.h"
#include "store/types/zset/frozen.h"
#include "store/types/zset/large.h"

namespace aerie::store::rdb {
namespace {

class StringWriter final : public FrozenWriter {
 public:
  StringWriter(std::string_view bytes, Compression compression)
      : FrozenWriter(compression), view_(bytes), writer_(bytes.size(), compression) {}

 private:
  Frozen& view() override { return view_; }
  bool write_items(Output& out) override {
    std::array<char, work_per_slice> slice;
    const auto [offset, size] = writer_.wanted();
    view_.read(offset, {slice.data(), size});
    const bool is_whole = writer_.write_some(out.take_whole_slice(), {slice.data(), size});
    view_.pass(writer_.passed());
    return !is_whole;
  }

  FrozenString view_;
  LongStringWriter writer_;
};

class ListWriter final : public FrozenWriter {
 public:
  ListWriter(ListDeque& deque, Compression compression) : FrozenWriter(compression), view_(deque) {}

 private:
  Frozen& view() override { return view_; }
  void write_head(Output& out) override { out.length(view_.size()); }
  bool write_items(Output& out) override {
    return view_.read_some([&](ListRun run) {
      Digits digits;
      RunGap gap = run.gap_at(0);
      for (std::size_t left = run.count; left > 0; --left) out.string(gap.next().text(digits));
    });
  }

  FrozenList view_;
};

class SetWriter final : public FrozenWriter {
 public:
  SetWriter(MemberTable& set, Compression compression) : FrozenWriter(compression), view_(set.freeze()) {}

 private:
  Frozen& view() override { return *view_; }
  void write_head(Output& out) override { out.length(view_->size()); }
  bool write_items(Output& out) override {
    const auto write = [&](const MemberTable::Node& node) { out.string(node.key()); };
    out.count_item();
    return view_->read_some(write, write);
  }

  std::unique_ptr<FrozenTable<MemberTable::Node>> view_;
};

class HashWriter final : public FrozenWriter {
 public:
  HashWriter(FieldTable& hash, const WriteOptions& options)
      : FrozenWriter(options.compression),
        hash_(hash),
        layout_(options.format, hash.next_field_expiry()),
        view_(hash.freeze()) {}

 private:
  Frozen& view() override { return *view_; }
  void write_head(Output& out) override { layout_.write_head(out, view_->size()); }
  bool write_items(Output& out) override {
    out.count_item();
    return view_->read_some(
        [&](const FieldNode& node) { layout_.write_field(out, hash_.field_of(node)); },
        [&](const FieldNode& node) { layout_.write_field(out, packed_fields::field_of(node.record())); });
  }

  const FieldTable& hash_;
  HashLayout layout_;
  std::unique_ptr<FrozenTable<FieldNode>> view_;
};

class SortedSetWriter final : public FrozenWriter {
 public:
  SortedSetWriter(LargeSortedSet& set, Compression compression) : FrozenWriter(compression), view_(set) {}

 private:
  Frozen& view() override { return view_; }
  void write_head(Output& out) override { out.length(view_.size()); }
  bool write_items(Output& out) override {
    // Members that are skipped take time too.
    constexpr std::size_t least_items = 16;
    out.count_items(least_items);
    return view_.read_some([&](const Scored& item) {
      write_scored(out, item);
      return out.has_time();
    });
  }

  FrozenSortedSet view_;
};

class FrozenStreamWriter final : public FrozenWriter {
 public:
  FrozenStreamWriter(const Entry& entry, const WriteOptions& options)
      : FrozenWriter(options.compression),
        writer_(code_of(Peek(entry), options.format)),
        view_(*entry.object()) {}

 private:
  Frozen& view() override { return view_; }
  bool write_items(Output& out) override { return !writer_.write_some(out, view_of<Stream>(view_.value())); }

  StreamWriter writer_;
  FrozenStream view_;
};

}  // namespace

std::unique_ptr<FrozenWriter> FrozenWriter::freeze(const Entry& entry, const WriteOptions& options) {
  if (entry.form() < Form::outside || entry.memory() <= largest_small_value) return nullptr;
  if (entry.type() == Type::string) return std::make_unique<StringWriter>(entry.bytes(), options.compression);
  if (entry.form() != Form::object) return nullptr;
  Collection& object = *entry.object();
  switch (entry.type()) {
    case Type::list:
      return std::make_unique<ListWriter>(static_cast<ListDeque&>(object), options.compression);
    case Type::set:
      return std::make_unique<SetWriter>(static_cast<MemberTable&>(object), options.compression);
    case Type::zset:
      return std::make_unique<SortedSetWriter>(static_cast<LargeSortedSet&>(object), options.compression);
    case Type::hash:
      if (auto* table = dynamic_cast<FieldTable*>(&object))
        return std::make_unique<HashWriter>(*table, options);
      break;
    case Type::stream: return std::make_unique<FrozenStreamWriter>(entry, options);
    case Type::string: break;
  }
  return nullptr;
}

bool FrozenWriter::write_some(Buffer& out) {
  if (!view().is_open()) throw std::bad_alloc();
  Output output(out, compression_);
  if (!std::exchange(has_head_, true)) write_head(output);
  while (output.has_time()) {
    if (!write_items(output)) return true;
  }
  return false;
}

}  // namespace aerie::store::rdb
