#include "store/rdb/module_fields.h"

namespace aerie::store::rdb {
namespace {

constexpr const char* damaged = "a module's data is damaged";

FieldTag read_tag(Input& in) {
  const std::uint64_t tag = in.length();
  require(tag <= static_cast<std::uint64_t>(FieldTag::text), damaged);
  return static_cast<FieldTag>(tag);
}

}  // namespace

std::string ModuleId::name() const {
  std::string name;
  for (int shift = 58; shift >= 10; shift -= 6) name += letters[bits_ >> shift & 63];
  return name;
}

Input& FieldReader::tagged(FieldTag tag) {
  require(read_tag(in_) == tag, damaged);
  return in_;
}

void FieldReader::skip_rest() {
  while (true) {
    switch (read_tag(in_)) {
      case FieldTag::end: return;
      case FieldTag::signed_integer:
      case FieldTag::unsigned_integer: in_.length(); break;
      case FieldTag::single: in_.raw<float>(); break;
      case FieldTag::real: in_.raw<double>(); break;
      case FieldTag::text: in_.string(); break;
    }
  }
}

}  // namespace aerie::store::rdb
