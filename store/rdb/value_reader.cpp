#include "store/rdb/value_reader.h"

#include <algorithm>

namespace aerie::store::rdb {
namespace {

[[noreturn]] void refuse_type(Input& in, Code code, bool is_valkey) {
  std::string type = "type " + std::to_string(static_cast<int>(code));
  if (code == Code::module || code == Code::early_module) type = "the module type " + read_module_name(in);
  if (code == Code::array && !is_valkey) type = "the type array";
  refuse(type + " is not supported");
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

void AnyValueReader::start(Code code, int version) {
  const bool is_valkey = version == valkey_version;
  const auto reads_code = [code](Type one) { return codec_of(one).reads(code); };
  const auto type = std::ranges::find_if(all_types, reads_code);
  invariant(std::ranges::count_if(all_types, reads_code) <= 1, "no two types have the same RDB code");
  // From there on the two give the same numbers to different things.
  if (type == all_types.end() || (is_valkey && code > Code::valkey_timed_hash))
    refuse_type(in_, code, is_valkey);
  std::unique_ptr<ValueReader>& reader = readers_[static_cast<std::size_t>(*type)];
  if (!reader) reader = codec_of(*type).make_reader(in_, limits_);
  reader_ = reader.get();
  value_.emplace(*type);
  reader_->start(code, version);
}

}  // namespace aerie::store::rdb
