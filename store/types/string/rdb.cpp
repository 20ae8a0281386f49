#include <array>

#include "store/compression/strings.h"
#include "store/keyspace/frozen_string.h"
#include "store/rdb/codec.h"
#include "store/rdb/command_writer.h"
#include "store/rdb/long_string_writer.h"

namespace aerie::store::rdb {
namespace {

class FrozenStringWriter final : public FrozenWriter {
 public:
  FrozenStringWriter(std::string_view bytes, Compression compression)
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

class StringCommandWriter final : public CommandWriter {
 public:
  StringCommandWriter(const Entry& entry, AppendCommand append)
      : CommandWriter(entry, append), view_(entry.bytes()) {}

 private:
  Frozen& view() override { return view_; }
  bool write_commands() override {
    std::array<char, work_per_slice> slice;
    const std::size_t size = std::min(slice.size(), view_.size() - written_);
    view_.read(written_, {slice.data(), size});
    add_command({"APPEND", key(), std::string_view(slice.data(), size)});
    view_.pass(written_ += size);
    return written_ < view_.size();
  }

  FrozenString view_;
  std::size_t written_ = 0;
};

// For RESTORE. A file's reader hands strings on as they lie in its buffer.
class StringReader final : public ValueReader {
 public:
  explicit StringReader(Input& in) : in_(in) {}

  void start(Code /*code*/, int /*version*/) override {}
  bool read_some(Value& value) override {
    const std::string_view text = in_.string();
    if (const std::optional<std::int64_t> number = parse_integer(text)) {
      value.assign(*number);
    } else {
      value.assign(text);
    }
    return true;
  }

 private:
  Input& in_;
};

class StringCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_7_0; }
  Code code_for(const Value& /*value*/, Format /*format*/) const override { return Code::string; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    if (value.is_integer()) return Output(out).integer(value.integer());
    TextBuffer buffer;
    const std::string_view text = compressed::text_of(value, buffer);
    if (text.size() <= work_per_slice) return Output(out, options.compression).string(text);
    LongStringWriter writer(text.size(), options.compression);
    while (!writer.write_some(out, text.substr(writer.wanted().offset, writer.wanted().size))) continue;
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    return std::make_unique<FrozenStringWriter>(entry.bytes(), options.compression);
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return std::make_unique<StringCommandWriter>(entry, append);
  }

  bool reads(Code code) const override { return code == Code::string; }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<StringReader>(in);
  }
};

constexpr StringCodec codec;

}  // namespace

const Codec& string_codec = codec;

}  // namespace aerie::store::rdb
