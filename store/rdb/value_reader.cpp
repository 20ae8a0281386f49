#include "store/rdb/value_reader.h"

#include <algorithm>
#include <string>

namespace aerie::store::rdb {
namespace {

Type type_of_module(Code code, ModuleId id) {
  for (const Type type : all_types) {
    const std::optional<ModuleId> own = codec_of(type).module_id();
    if (code == Code::module && own && own->names_same_type(id)) return type;
  }
  refuse("the module type " + id.name() + " is not supported");
}

Type type_of_code(Code code, int version) {
  const auto reads_code = [code](Type one) { return codec_of(one).reads(code); };
  const auto type = std::ranges::find_if(all_types, reads_code);
  invariant(std::ranges::count_if(all_types, reads_code) <= 1, "no two types have the same RDB code");
  // From there on the two give the same numbers to different things.
  if (type == all_types.end() || (version == valkey_version && code > Code::valkey_timed_hash))
    refuse("type " + std::to_string(static_cast<int>(code)) + " is not supported");
  return *type;
}

}  // namespace

void AnyValueReader::start(Code code, int version) {
  if (code != Code::module && code != Code::early_module)
    return start_as(type_of_code(code, version), code, version);
  const ModuleId id(in_.length());
  start_as(type_of_module(code, id), code, id.version());
}

void AnyValueReader::start_as(Type type, Code code, int version) {
  std::unique_ptr<ValueReader>& reader = readers_[static_cast<std::size_t>(type)];
  if (!reader) reader = codec_of(type).make_reader(in_, limits_);
  reader_ = reader.get();
  value_.emplace(type);
  reader_->start(code, version);
}

}  // namespace aerie::store::rdb
