#include "store/rdb/value_reader.h"

#include <limits>

#include "store/rdb/packed.h"
#include "store/types/hash/record.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* expiry_out_of_range = "a field's expiry time is out of range";

struct Layout {
  Type type;
  // One string, or else a count and as many items or nodes.
  bool is_packed = false;
};

std::optional<Layout> layout_of(Code code) {
  switch (code) {
    case Code::list:
    case Code::list_of_ziplists:
    case Code::list_of_listpacks: return Layout{Type::list};
    case Code::list_ziplist: return Layout{Type::list, true};
    case Code::set: return Layout{Type::set};
    case Code::set_intset:
    case Code::set_listpack: return Layout{Type::set, true};
    case Code::zset:
    case Code::zset_with_text_scores: return Layout{Type::zset};
    case Code::zset_ziplist:
    case Code::zset_listpack: return Layout{Type::zset, true};
    case Code::hash:
    case Code::early_timed_hash:
    case Code::timed_hash: return Layout{Type::hash};
    case Code::hash_zipmap:
    case Code::hash_ziplist:
    case Code::hash_listpack:
    case Code::early_timed_hash_listpack:
    case Code::timed_hash_listpack: return Layout{Type::hash, true};
    case Code::stream:
    case Code::stream_with_counts:
    case Code::stream_with_activity:
    case Code::stream_with_idempotency:
    case Code::stream_with_released: return Layout{Type::stream};
    default: return std::nullopt;
  }
}

[[noreturn]] void refuse_type(Input& in, Code code, bool is_valkey) {
  std::string type = "type " + std::to_string(static_cast<int>(code));
  if (code == Code::module || code == Code::early_module) type = "the module type " + read_module_name(in);
  if (code == Code::array && !is_valkey) type = "the type array";
  refuse(type + " is not supported");
}

double score_from(std::string_view text) {
  const std::optional<double> score = parse_double(text);
  require(score.has_value(), "a score is not a number");
  return *score;
}

// Redis's own limit is the same as a field's here.
Time field_time(std::uint64_t ms) {
  require(ms <= FieldRecord::greatest_stamp, expiry_out_of_range);
  return Time(Time::duration(static_cast<std::int64_t>(ms)));
}

}  // namespace

std::string read_module_name(Input& in) {
  // Nine letters of six bits, then a version of ten.
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  const std::uint64_t id = in.length();
  std::string name;
  for (int shift = 58; shift >= 10; shift -= 6) name += letters[id >> shift & 63];
  return name;
}

void CollectionReader::start(Code code, int version) {
  code_ = code;
  is_valkey_ = version == valkey_version;
  const std::optional<Layout> layout = layout_of(code);
  if (!layout || (is_valkey_ && code > Code::valkey_timed_hash)) refuse_type(in_, code, is_valkey_);
  value_.emplace(layout->type);
  stream_.reset();
  if (layout->type == Type::stream) {
    stream_.emplace(in_, code);
    return;
  }
  if (code == Code::timed_hash || code == Code::timed_hash_listpack) earliest_ = in_.raw<std::uint64_t>();
  left_ = layout->is_packed ? 1 : in_.count();
}

bool CollectionReader::read_some() {
  if (stream_) return stream_->read_some(Stream(*value_, limits_));
  for (; left_ > 0 && !builder_.is_full(); --left_) read_item();
  if (code_ == Code::set_listpack) {
    builder_.flush_packed_set(*value_);
  } else {
    builder_.flush(*value_, left_);
  }
  return left_ == 0;
}

void CollectionReader::read_item() {
  switch (code_) {
    case Code::list:
    case Code::set: return builder_.add(in_.string());
    case Code::hash: builder_.add(in_.string()); return builder_.add(in_.string());
    case Code::zset: builder_.add(in_.string()); return builder_.add_score(in_.raw<double>());
    case Code::zset_with_text_scores:
      builder_.add(in_.string());
      return builder_.add_score(read_text_score());
    case Code::early_timed_hash:
    case Code::timed_hash: return read_timed_field();
    case Code::list_of_listpacks: return read_list_node();
    default: return read_packed(in_.string());
  }
}

void CollectionReader::read_list_node() {
  constexpr std::uint64_t one_item = 1;
  constexpr std::uint64_t packed_items = 2;
  const std::uint64_t kind = in_.length();
  if (kind == one_item) return builder_.add(in_.string());
  require(kind == packed_items, "a list's node is of an unknown kind");
  read_items_of(ListpackReader(in_.string()));
}

void CollectionReader::read_timed_field() {
  Expiry expiry;
  if (const std::uint64_t stamp = is_valkey_ ? 0 : in_.length(); stamp != 0) {
    expiry = code_ == Code::timed_hash ? field_time(earliest_) + field_time(stamp - 1).time_since_epoch()
                                       : field_time(stamp);
  }
  builder_.add(in_.string());
  builder_.add(in_.string());
  if (const std::int64_t ms = is_valkey_ ? in_.raw<std::int64_t>() : absent; ms != absent) {
    require(ms >= 0, expiry_out_of_range);
    expiry = Time(Time::duration(ms));
  }
  builder_.add_expiry(expiry);
}

double CollectionReader::read_text_score() {
  switch (const auto size = in_.raw<std::uint8_t>()) {
    case 253: return std::numeric_limits<double>::quiet_NaN();
    case 254: return std::numeric_limits<double>::infinity();
    case 255: return -std::numeric_limits<double>::infinity();
    default: return score_from(in_.take(size));
  }
}

void CollectionReader::read_packed(std::string_view bytes) {
  switch (code_) {
    case Code::hash_zipmap: return read_items_of(ZipmapReader(bytes));
    case Code::set_intset: return read_items_of(IntsetReader(bytes));
    case Code::hash_listpack:
    case Code::zset_listpack:
    case Code::set_listpack: return read_items_of(ListpackReader(bytes));
    case Code::early_timed_hash_listpack:
    case Code::timed_hash_listpack: return read_timed_fields_of(bytes);
    default: return read_items_of(ZiplistReader(bytes));
  }
}

template <class Packed>
void CollectionReader::read_items_of(Packed packed) {
  const Type type = value_->type();
  while (!packed.done()) {
    builder_.add(packed.next());
    if (type == Type::hash) builder_.add(packed.next());
    if (type == Type::zset) builder_.add_score(score_from(packed.next()));
  }
}

void CollectionReader::read_timed_fields_of(std::string_view bytes) {
  for (ListpackReader packed(bytes); !packed.done();) {
    builder_.add(packed.next());
    builder_.add(packed.next());
    const auto ms = static_cast<std::uint64_t>(packed.next_integer());
    builder_.add_expiry(ms == 0 ? Expiry() : field_time(ms));
  }
}

}  // namespace aerie::store::rdb
