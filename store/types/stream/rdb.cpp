#include <optional>

#include "store/keyspace/views.h"
#include "store/rdb/codec.h"
#include "store/types/stream/command_writer.h"
#include "store/types/stream/frozen.h"
#include "store/types/stream/rdb_reader.h"
#include "store/types/stream/rdb_writer.h"

namespace aerie::store::rdb {
namespace {

// What a stream may have that the oldest format lacks.
struct Features {
  Needs needs() const {
    if (released_entries) return Needs::exactly(Format::redis_8_8);
    if (idempotency) return Needs::exactly(Format::redis_8_6);
    return {.lossless = consumer_activity ? Format::redis_7_2 : Format::redis_7_0};
  }

  Code code(Format format) const {
    if (released_entries) return Code::stream_with_released;
    if (idempotency) return Code::stream_with_idempotency;
    return consumer_activity && format != Format::redis_7_0 ? Code::stream_with_activity
                                                            : Code::stream_with_counts;
  }

  // When its consumers last got an entry. Only XINFO shows that.
  bool consumer_activity = false;
  // Its records, limits or counts.
  bool idempotency = false;
  // Pending entries that XNACK gave back.
  bool released_entries = false;
};

Features features_of(const Value& value) {
  const Stream stream = view_of<Stream>(value);
  Features features{.idempotency = stream.idempotency().is_used()};
  stream.groups().for_each([&](const StreamGroup& group) {
    features.consumer_activity |= group.consumer_count() > 0;
    features.released_entries |= group.released_count() > 0;
  });
  return features;
}

class FrozenStreamWriter final : public FrozenWriter {
 public:
  FrozenStreamWriter(Collection& stream, Code code, Compression compression)
      : FrozenWriter(compression), writer_(code), view_(stream) {}

 private:
  Frozen& view() override { return view_; }
  bool write_items(Output& out) override { return !writer_.write_some(out, view_of<Stream>(view_.value())); }

  StreamWriter writer_;
  FrozenStream view_;
};

class StreamsReader final : public ValueReader {
 public:
  StreamsReader(Input& in, const EncodingLimits& limits) : in_(in), limits_(limits) {}

  void start(Code code, int /*version*/) override { reader_.emplace(in_, code); }
  bool read_some(Value& value) override { return reader_->read_some(Stream(value, limits_)); }

 private:
  Input& in_;
  const EncodingLimits& limits_;
  std::optional<StreamReader> reader_;
};

class StreamCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_7_0; }
  Needs further_needs(const Value& value) const override { return features_of(value).needs(); }

  Needs further_needs_of_all(const Keyspace& /*keyspace*/) const override {
    const Features of_any{.consumer_activity = StreamGroup::any_has_consumers(),
                          .idempotency = StreamIdempotency::any_is_used(),
                          .released_entries = StreamGroup::any_has_released()};
    return of_any.needs();
  }

  Code code_for(const Value& value, Format format) const override { return features_of(value).code(format); }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    StreamWriter writer(code_for(value, options.format));
    for (bool is_whole = false; !is_whole;) {
      Output slice(out, options.compression);
      is_whole = writer.write_some(slice, view_of<Stream>(value));
    }
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    const Code code = code_for(ReadOnlyValue(entry), options.format);
    return std::make_unique<FrozenStreamWriter>(*entry.object(), code, options.compression);
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return std::make_unique<StreamCommandWriter>(entry, append);
  }

  bool reads(Code code) const override {
    using enum Code;
    return code == stream || code == stream_with_counts || code == stream_with_activity ||
           code == stream_with_idempotency || code == stream_with_released;
  }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& limits) const override {
    return std::make_unique<StreamsReader>(in, limits);
  }
};

constexpr StreamCodec codec;

}  // namespace

const Codec& stream_codec = codec;

}  // namespace aerie::store::rdb
