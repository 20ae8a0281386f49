// An array is saved as these, of which all but the value are RDB lengths:
//
//   | count | 0, or 1 and the index last inserted at | index, tag, value | index, tag, value | ...
#include <string>

#include "store/rdb/codec.h"
#include "store/rdb/command_writer.h"
#include "store/types/array/doubles.h"
#include "store/types/array/frozen.h"

namespace aerie::store::rdb {
namespace {

using arrays::Cell;
using arrays::Element;
using arrays::Index;

// Redis picks its own encoding for whatever comes as a string, so only that tag is written.
enum class Tag : std::uint8_t {
  string = 0,
  integer = 1,  // 8 bytes, little-endian, as is the next.
  floating = 2,
  short_string = 3,
};
constexpr std::size_t longest_short_string = 7;

void write_cursor(Output& out, std::uint64_t cursor) {
  out.length(cursor > 0 ? 1 : 0);
  if (cursor > 0) out.length(cursor - 1);
}

void write_element(Output& out, Element element) {
  out.length(element.index);
  out.length(static_cast<std::uint64_t>(Tag::string));
  if (element.cell.is_integer()) return out.integer(element.cell.integer());
  arrays::TextBuffer buffer;
  out.string(element.cell.text(buffer));
}

class FrozenArrayWriter final : public FrozenWriter {
 public:
  FrozenArrayWriter(ArrayObject& array, Compression compression) : FrozenWriter(compression), view_(array) {}

 private:
  Frozen& view() override { return view_; }
  void write_head(Output& out) override {
    count_.write(out, view_.count());
    write_cursor(out, view_.cursor());
  }
  bool write_items(Output& out) override {
    const std::optional<Element> element = view_.next();
    if (!element) return false;
    write_element(out, *element);
    count_.note_item();
    return true;
  }

  FrozenArray view_;
};

class ArrayCommandWriter final : public CommandWriter {
 public:
  ArrayCommandWriter(const Entry& entry, AppendCommand append)
      : CommandWriter(entry, append, "ARMSET"), view_(static_cast<ArrayObject&>(*entry.object())) {}

 private:
  Frozen& view() override { return view_; }
  bool write_commands() override {
    const std::optional<Element> element = view_.next();
    if (!element) return false;
    const std::string index = std::to_string(element->index);
    arrays::TextBuffer buffer;
    const std::string_view text = element->cell.text(buffer);
    if (std::exchange(has_key_, true)) {
      add_item({index, text});
      return true;
    }
    // ARSEEK does nothing until the key exists.
    add_command({"ARSET", key(), index, text});
    if (view_.cursor() > 0) add_command({"ARSEEK", key(), std::to_string(view_.cursor())});
    return true;
  }

  FrozenArray view_;
  bool has_key_ = false;
};

class ArrayReader final : public ValueReader {
 public:
  explicit ArrayReader(Input& in) : in_(in) {}

  void start(Code /*code*/, int /*version*/) override {
    left_ = in_.count();
    require(left_ > 0, "an array has no elements");
    const std::uint64_t has_cursor = in_.length();
    require(has_cursor <= 1, "an array's cursor is of an unknown kind");
    cursor_ = has_cursor == 1 ? read_index() + 1 : 0;
  }

  // As in Redis, indexes may come in any order, and the last of two equal ones counts.
  bool read_some(Value& value) override {
    auto& array = value.object<ArrayObject>();
    array.cursor = cursor_;
    for (std::size_t work = 0; left_ > 0 && work < work_per_slice; --left_) {
      const Index index = read_index();
      const std::string_view text = read_text();
      array.elements.set(index, text);
      work += work_per_item + text.size();
    }
    return left_ == 0;
  }

 private:
  Index read_index() {
    const Index index = in_.length();
    require(index <= arrays::max_index, "an array's index is out of range");
    return index;
  }

  std::string_view read_text() {
    const std::uint64_t number = in_.length();
    require(number <= static_cast<std::uint64_t>(Tag::short_string),
            "an array's element is of an unknown kind");
    const auto tag = static_cast<Tag>(number);
    if (tag == Tag::integer) return digits_.print(in_.raw<std::int64_t>());
    if (tag == Tag::floating) return printed_ = arrays::text_of_double(in_.raw<double>());
    const std::string_view text = in_.string();
    require(tag == Tag::string || text.size() <= longest_short_string, "an array's short string is too long");
    return text;
  }

  Input& in_;
  std::uint64_t left_ = 0;
  std::uint64_t cursor_ = 0;
  Digits digits_;
  std::string printed_;
};

class ArrayCodec final : public Codec {
 public:
  Format first_format() const override { return Format::redis_8_8; }
  Code code_for(const Value& /*value*/, Format /*format*/) const override { return Code::array; }

  void write(Buffer& out, const Value& value, const WriteOptions& options) const override {
    const auto& array = value.object<ArrayObject>();
    Output output(out, options.compression);
    ItemCount count;
    count.write(output, array.elements.count());
    write_cursor(output, array.cursor);
    array.elements.walk(0, arrays::max_index, [&](Index index, Cell cell) {
      write_element(output, {index, cell});
      count.note_item();
      return true;
    });
    count.finish();
  }

  std::unique_ptr<FrozenWriter> freeze(const Entry& entry, const WriteOptions& options) const override {
    return std::make_unique<FrozenArrayWriter>(static_cast<ArrayObject&>(*entry.object()),
                                               options.compression);
  }
  std::unique_ptr<FrozenWriter> freeze_as_commands(const Entry& entry, AppendCommand append) const override {
    return std::make_unique<ArrayCommandWriter>(entry, append);
  }

  bool reads(Code code) const override { return code == Code::array; }
  std::unique_ptr<ValueReader> make_reader(Input& in, const EncodingLimits& /*limits*/) const override {
    return std::make_unique<ArrayReader>(in);
  }
};

constexpr ArrayCodec codec;

}  // namespace

const Codec& array_codec = codec;

}  // namespace aerie::store::rdb
