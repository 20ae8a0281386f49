#include "store/rdb/reader.h"

#include <algorithm>
#include <charconv>
#include <string>
#include <utility>

#include "base/hex.h"
#include "store/rdb/value_reader.h"

namespace aerie::store::rdb {
namespace {

constexpr int first_version_with_checksum = 5;

std::string quoted(std::string_view key) {
  constexpr std::size_t longest = 200;
  std::string text = "\"";
  for (const char letter : key.substr(0, longest)) {
    const auto byte = static_cast<std::uint8_t>(letter);
    if (byte >= ' ' && byte <= '~' && letter != '"' && letter != '\\') {
      text += letter;
    } else {
      text += "\\x" + to_hex(letter);
    }
  }
  return text + (key.size() > longest ? "\"..." : "\"");
}

}  // namespace

class Reader::Parser {
 public:
  Parser(Source& source, const ReadOptions& options)
      : options_(options), in_(source, options.verify_checksum), collection_(in_, options_.limits) {}

  const Record& next() {
    try {
      if (version_ == 0) [[unlikely]]
        read_header();
      record_.kind = is_in_key_ ? read_collection() : read_record();
      return record_;
    } catch (const Damage& damage) {
      throw FormatError(damage.cause + (is_in_key_ ? ", in key " + shown_key() : ""), in_.offset());
    }
  }
  int version() const { return version_; }
  const Input& input() const { return in_; }

 private:
  using Kind = Record::Kind;

  std::string shown_key() const { return options_.hide_keys ? "(redacted)" : quoted(record_.key); }
  void read_header();
  Kind read_record();
  std::optional<Kind> read_opcode(Code code);
  Kind read_key(Code code);
  Kind read_collection();
  Kind read_end();

  // The name is copied, since reading the value may move the input's bytes.
  void read_name() {
    name_.clear();
    name_.reserve_tail(1);
    name_.append(in_.string());
    record_.key = name_.view();
  }
  Kind skipped(std::string what) {
    note_ = std::move(what);
    record_.text = note_;
    return Kind::skipped;
  }

  ReadOptions options_;
  Input in_;
  AnyValueReader collection_;
  int version_ = 0;
  bool is_in_key_ = false;
  Record record_;
  Buffer name_;
  std::string note_;
};

void Reader::Parser::read_header() {
  const std::string_view header = in_.take(9);
  require(recognises(header), "this is not an RDB file");
  const bool is_valkey = header.starts_with("VALKEY");
  const std::string_view digits = header.substr(is_valkey ? 6 : 5);
  int version = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), version).ptr;
  if (end != digits.data() + digits.size() || version < 1 || !is_known_version(version) ||
      is_valkey != (version == valkey_version))
    refuse("the format " + quoted(header) + " is not supported");
  version_ = version;
}

Record::Kind Reader::Parser::read_record() {
  record_.expiry.reset();
  record_.idle.reset();
  record_.frequency.reset();
  for (;;) {
    const auto code = in_.raw<Code>();
    if (code < Code::key_metadata) return read_key(code);
    if (const std::optional<Kind> kind = read_opcode(code)) {
      require(!record_.expiry && !record_.idle && !record_.frequency, "a key is missing after its details");
      return *kind;
    }
  }
}

// Gives nothing for what is no record of its own.
std::optional<Record::Kind> Reader::Parser::read_opcode(Code code) {
  switch (code) {
    case Code::expiry_ms:
      // Redis takes -1 for no time at all. Any other before 1970 has passed as surely as 0 has.
      if (const auto ms = in_.raw<std::int64_t>(); ms != absent)
        record_.expiry = std::max(Time(Time::duration(ms)), Time());
      return std::nullopt;
    case Code::expiry_seconds:
      record_.expiry = Time(std::chrono::seconds(in_.raw<std::int32_t>()));
      return std::nullopt;
    case Code::idle_time:
      record_.idle = std::chrono::seconds(std::min<std::uint64_t>(in_.length(), Entry::access_mask));
      return std::nullopt;
    case Code::frequency: record_.frequency = in_.raw<std::uint8_t>(); return std::nullopt;
    case Code::slot_sizes:
      for (int number = 0; number < 3; ++number) in_.length();
      return std::nullopt;
    case Code::select: record_.number = in_.length(); return Kind::select;
    case Code::resize: {
      const std::uint64_t keys = in_.length();
      record_.number = keys - std::min(keys, in_.length());
      return Kind::resize;
    }
    case Code::aux:
      read_name();
      record_.text = in_.string();
      return Kind::aux;
    case Code::function: record_.text = in_.string(); return Kind::function;
    case Code::module_aux: {
      const std::string name = ModuleId(in_.length()).name();
      FieldReader(in_).skip_rest();
      return skipped("the auxiliary data of the module type " + name);
    }
    case Code::early_function: refuse("functions from a release candidate of Redis 7.0 are not supported");
    case Code::key_metadata:
      refuse(version_ == valkey_version ? "a cluster's unfinished import of slots is not supported"
                                        : "a module's metadata on a key is not supported");
    default: return read_end();
  }
}

Record::Kind Reader::Parser::read_key(Code code) {
  read_name();
  is_in_key_ = true;
  if (code != Code::string) {
    collection_.start(code, version_);
    return read_collection();
  }
  record_.text = in_.string();
  is_in_key_ = false;
  return Kind::string;
}

Record::Kind Reader::Parser::read_collection() {
  if (!collection_.read_some()) return Kind::progress;
  is_in_key_ = false;
  record_.value = &collection_.value();
  return record_.value->is_empty_collection() ? skipped("the empty key " + shown_key()) : Kind::collection;
}

Record::Kind Reader::Parser::read_end() {
  if (version_ < first_version_with_checksum) return Kind::end;
  const std::uint64_t computed = in_.checksum();
  const auto stored = in_.raw<std::uint64_t>();
  require(!options_.verify_checksum || stored == 0 || stored == computed, "the checksum is wrong");
  return Kind::end;
}

Reader::Reader(Source& source, const ReadOptions& options)
    : parser_(std::make_unique<Parser>(source, options)) {}
Reader::~Reader() = default;

const Record& Reader::next() { return parser_->next(); }
int Reader::version() const { return parser_->version(); }
std::uint64_t Reader::offset() const { return parser_->input().offset(); }
std::string_view Reader::unread() const { return parser_->input().unread(); }

}  // namespace aerie::store::rdb
