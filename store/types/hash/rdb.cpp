#include <vector>

#include "store/keyspace/keyspace.h"
#include "store/keyspace/views.h"
#include "store/rdb/batch_reader.h"
#include "store/rdb/codec.h"
#include "store/rdb/command_writer.h"
#include "store/rdb/packed.h"
#include "store/types/hash/hash.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* repeated_field = "a field comes twice";
constexpr const char* expiry_out_of_range = "a field's expiry time is out of range";

// The three ways to write a hash: with no expiry times, with Redis's and with Valkey's.
class HashLayout {
 public:
  // `earliest` is the first expiry time of any field.
  HashLayout(Format format, Expiry earliest, ItemCount& count)
      : earliest_(earliest), is_for_valkey_(format == Format::valkey_9), count_(count) {}

  void write_head(Output& out, std::size_t size) const {
    if (earliest_ && !is_for_valkey_) out.time(*earliest_);
    count_.write(out, size);
  }

  void write_field(Output& out, const Field& field) const {
    invariant(!field.expiry || (earliest_ && *earliest_ <= *field.expiry),
              "a hash knows its earliest expiry");
    if (earliest_ && !is_for_valkey_)
      out.length(field.expiry ? static_cast<std::uint64_t>((*field.expiry - *earliest_).count()) + 1 : 0);
    out.string(field.name);
    out.string(field.value);
    if (earliest_ && is_for_valkey_) out.time(field.expiry.value_or(Time(Time::duration(absent))));
    count_.note_item();
  }

 private:
  Expiry earliest_;
  bool is_for_valkey_;
  ItemCount& count_;
};

class FrozenHashWriter final : public FrozenWriter {
 public:
  FrozenHashWriter(FieldTable& hash, const WriteOptions& options)
      : FrozenWriter(options.compression),
        hash_(hash),
        layout_(options.format, hash.next_field_expiry(), count_),
        view_(hash.freeze()) {}

 private:
  Frozen& view() override { return *view_; }
  void write_head(Output& out) override { layout_.write_head(out, view_->size()); }
  bool write_items(Output& out) override {
    out.count_item();
    return view_->read_some([&](const FieldNode& node) { layout_.write_field(out, hash_.field_of(node)); },
                            [&](const FieldNode& node) { layout_.write_field(out, node.record().field()); });
  }

  const FieldTable& hash_;
  HashLayout layout_;
  std::unique_ptr<FrozenTable<FieldNode>> view_;
};

class HashCommandWriter final : public CommandWriter {
 public:
  HashCommandWriter(const Entry& entry, AppendCommand append, FieldTable& hash)
      : CommandWriter(entry, append, "HSET"), hash_(hash), view_(hash.freeze()) {}

 private:
  Frozen& view() override { return *view_; }
  bool write_commands() override {
    return view_->read_some([&](const FieldNode& node) { add(hash_.field_of(node)); },
                            [&](const FieldNode& node) { add(node.record().field()); });
  }
  void add(const Field& field) {
    if (field.expiry) {
      add_command({"HSETEX", key(), "PXAT", *field.expiry, "FIELDS", "1", field.name, field.value});
    } else {
      add_item({field.name, field.value});
    }
  }

  const FieldTable& hash_;
  std::unique_ptr<FrozenTable<FieldNode>> view_;
};

// Null for a packed hash.
FieldTable* table_of(const Entry& entry) {
  return entry.form() == Form::object ? dynamic_cast<FieldTable*>(entry.object()) : nullptr;
}

// Redis's own limit is the same as a field's here.
Time field_time(std::uint64_t ms) {
  require(ms <= FieldRecord::greatest_stamp, expiry_out_of_range);
  return Time(Time::duration(static_cast<std::int64_t>(ms)));
}

class HashReader final : public BatchReader {
 public:
  using BatchReader::BatchReader;

  void start(Code code, int version) override {
    code_ = code;
    is_valkey_ = version == valkey_version;
    if (code == Code::timed_hash || code == Code::timed_hash_listpack) earliest_ = in_.raw<std::uint64_t>();
    expect_items(code != Code::hash && code != Code::early_timed_hash && code != Code::timed_hash);
  }

 private:
  void read_item() override {
    switch (code_) {
      case Code::hash: return read_pair();
      case Code::hash_zipmap: return read_packed(ZipmapReader(in_.string()));
      case Code::hash_ziplist: return read_packed(ZiplistReader(in_.string()));
      case Code::hash_listpack: return read_packed(ListpackReader(in_.string()));
      case Code::early_timed_hash:
      case Code::timed_hash: return read_timed_field();
      default: return read_packed_timed_fields(ListpackReader(in_.string()));
    }
  }

  void read_pair() {
    add(in_.string());
    add(in_.string());
  }

  template <class Packed>
  void read_packed(Packed packed) {
    while (!packed.done()) {
      add(packed.next());
      add(packed.next());
    }
  }

  void read_timed_field() {
    Expiry expiry;
    if (const std::uint64_t stamp = is_valkey_ ? 0 : in_.length(); stamp != 0) {
      expiry = code_ == Code::timed_hash ? field_time(earliest_) + field_time(stamp - 1).time_since_epoch()
                                         : field_time(stamp);
    }
    read_pair();
    if (const std::int64_t ms = is_valkey_ ? in_.raw<std::int64_t>() : absent; ms != absent) {
      require(ms >= 0, expiry_out_of_range);
      expiry = Time(Time::duration(ms));
    }
    expiries_.push_back(expiry);
  }

  void read_packed_timed_fields(ListpackReader packed) {
    while (!packed.done()) {
      add(packed.next());
      add(packed.next());
      const auto ms = static_cast<std::uint64_t>(packed.next_integer());
      expiries_.push_back(ms == 0 ? Expiry() : field_time(ms));
    }
  }

  void fill(Value& value, Batch pairs, std::uint64_t to_come) override {
    Hash hash(value, limits_);
    hash.expect(pairs.size() / 2 + to_come);
    if (expiries_.empty()) return require(hash.set_all(pairs) == pairs.size() / 2, repeated_field);
    for (std::size_t index = 0; index < expiries_.size(); ++index)
      require(hash.set({pairs[2 * index], pairs[2 * index + 1], expiries_[index]}), repeated_field);
    expiries_.clear();
  }

  Code code_{};
  bool is_valkey_ = false;
  // What the expiry times count from.
  std::uint64_t earliest_ = 0;
  // One for each field of the batch, or none.
  std::vector<Expiry> expiries_;
};

class HashCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_7_0; }

  Needs further_needs(const Value& value) const override {
    return view_of<Hash>(value).next_expiry() ? Needs::exactly(Format::redis_7_4) : Needs();
  }

  Needs further_needs_of_all(const Keyspace& keyspace) const override {
    for (int db = 0; db < keyspace.count(); ++db) {
      if (keyspace[db].with_expiring_fields() > 0) return Needs::exactly(Format::redis_7_4);
    }
    return {};
  }

  Code code_for(const Value& value, Format format) const override {
    if (!view_of<Hash>(value).next_expiry()) return Code::hash;
    return format == Format::valkey_9 ? Code::valkey_timed_hash : Code::timed_hash;
  }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const Hash hash = view_of<Hash>(value);
    Output output(out, options.compression);
    ItemCount count;
    const HashLayout layout(options.format, hash.next_expiry(), count);
    layout.write_head(output, hash.size());
    hash.for_each([&](const Field& field) { layout.write_field(output, field); });
    count.finish();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    FieldTable* table = table_of(entry);
    return table ? std::make_unique<FrozenHashWriter>(*table, options) : nullptr;
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    FieldTable* table = table_of(entry);
    return table ? std::make_unique<HashCommandWriter>(entry, append, *table) : nullptr;
  }

  bool reads(Code code) const override {
    using enum Code;
    return code == hash || code == hash_zipmap || code == hash_ziplist || code == hash_listpack ||
           code == early_timed_hash || code == early_timed_hash_listpack || code == timed_hash ||
           code == timed_hash_listpack;
  }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& limits) const override {
    return std::make_unique<HashReader>(in, limits);
  }
};

constexpr HashCodec codec;

}  // namespace

const Codec& hash_codec = codec;

}  // namespace aerie::store::rdb
