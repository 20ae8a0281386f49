#include <optional>
#include <string>

#include "store/rdb/codec.h"
#include "store/rdb/long_string_reader.h"
#include "store/types/json/cbor.h"
#include "store/types/json/command_writer.h"
#include "store/types/json/document.h"
#include "store/types/json/text_reader.h"

// A document is one text field: JSON in version 3, and CBOR in version 4, which is the one written.
namespace aerie::store::rdb {
namespace {

constexpr int text_version = 3;
constexpr ModuleId cbor_id("ReJSON-RL", 4);

// The field's length comes first, so it goes through the document twice.
class FrozenDocumentWriter final : public FrozenWriter {
 public:
  explicit FrozenDocumentWriter(json::Document& document)
      : FrozenWriter(Compression::off), view_(document), measurer_(view_.root()), writer_(view_.root()) {}

 private:
  Frozen& view() override { return view_; }
  bool write_items(Output& out) override {
    FieldWriter fields(out);
    Buffer& buffer = out.take_whole_slice();
    if (!measurer_.done()) {
      size_ += measurer_.write_some().size();
      if (measurer_.done()) {
        fields.begin(cbor_id);
        fields.tagged(FieldTag::text).length(size_);
      }
      return true;
    }
    buffer.append(writer_.write_some());
    if (writer_.done()) fields.end();
    return !writer_.done();
  }

  json::FrozenDocument view_;
  json::CborWriter measurer_;
  json::CborWriter writer_;
  std::size_t size_ = 0;
};

class DocumentReader final : public ValueReader {
 public:
  explicit DocumentReader(Input& in) : in_(in), fields_(in) {}

  void start(Code /*code*/, int version) override {
    require(version == text_version || version == cbor_id.version(),
            "a JSON document is in an unknown version");
    is_text_ = version == text_version;
  }

  bool read_some(Value& value) override try {
    std::optional<json::BuiltValue> built = long_field_ ? read_piece() : begin_field();
    if (!built) return false;
    long_field_.reset();
    fields_.end();
    json::Revision revision;
    revision.replace_root(std::move(built->fragment));
    value.object<json::Document>().commit(std::move(revision));
    return true;
  } catch (const json::Refusal&) {
    refuse("a JSON document is damaged");
  }

 private:
  struct LongField {
    LongField(Input& in, Input::StringHead head) : pieces(in, head) {}

    LongStringReader pieces;
    json::TextReader text;
    json::CborReader cbor;
  };

  // A short one is read whole.
  std::optional<json::BuiltValue> begin_field() {
    constexpr std::size_t longest_in_one_slice = std::size_t{16} * 1024;
    fields_.tagged(FieldTag::text);
    if (in_.is_next_string_a_number()) return read_whole(in_.string());
    const Input::StringHead head = in_.string_head();
    if (head.size <= longest_in_one_slice) return read_whole(in_.string_after(head));
    long_field_.emplace(in_, head);
    return std::nullopt;
  }
  json::BuiltValue read_whole(std::string_view field) const {
    return is_text_ ? json::parse(field) : json::CborReader().finish(field);
  }
  std::optional<json::BuiltValue> read_piece() {
    auto& [pieces, text, cbor] = *long_field_;
    if (pieces.is_done()) return is_text_ ? text.finish() : cbor.finish();
    if (is_text_) {
      text.read(pieces.next_piece());
    } else {
      cbor.read(pieces.next_piece());
    }
    return std::nullopt;
  }

  Input& in_;
  FieldReader fields_;
  bool is_text_ = false;
  std::optional<LongField> long_field_;
};

class JsonCodec final : public ModuleCodec {
 public:
  std::optional<ModuleId> module_id() const override { return cbor_id; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    Output output(out, options.compression);
    FieldWriter fields(output);
    fields.begin(cbor_id);
    json::CborWriter writer(value.object<json::Document>().root());
    if (const std::string_view first = writer.write_some(); writer.done()) {
      fields.text(first);
    } else {
      std::string all(first);
      while (!writer.done()) all += writer.write_some();
      fields.text(all);
    }
    fields.end();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& /*options*/) const override {
    return std::make_unique<FrozenDocumentWriter>(static_cast<json::Document&>(*entry.object()));
  }

  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return std::make_unique<json::DocumentCommandWriter>(entry, append);
  }

  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<DocumentReader>(in);
  }
};

constexpr JsonCodec codec;

}  // namespace

const Codec& json_codec = codec;

}  // namespace aerie::store::rdb
