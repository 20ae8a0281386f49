#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The one list of the types of values. For each NAME here, the linker asks for three things:
//
//   store::NAME_type        store/types/NAME/descriptor.cpp    see type_descriptor.h
//   store::rdb::NAME_codec  store/types/NAME/rdb.cpp           see store/rdb/codec.h
//   add_NAME_family()       server/commands/NAME/family.cpp    see server/commands/families.h
//
// A new type goes at the end. The order is that of INFO keysizes, and is in no file.
#define AERIE_FOR_EACH_TYPE(X) \
  X(string)                    \
  X(list)                      \
  X(set)                       \
  X(zset)                      \
  X(hash)                      \
  X(stream)                    \
  X(array)                     \
  X(json)                      \
  X(bloom)                     \
  X(cuckoo)                    \
  X(cms)                       \
  X(topk)                      \
  X(tdigest)                   \
  X(vset)

namespace aerie::store {

#define AERIE_ENUMERATOR(name) name,
enum class Type : std::uint8_t { AERIE_FOR_EACH_TYPE(AERIE_ENUMERATOR) };
#undef AERIE_ENUMERATOR

#define AERIE_QUALIFIED(name) Type::name,
inline constexpr std::array all_types{AERIE_FOR_EACH_TYPE(AERIE_QUALIFIED)};
#undef AERIE_QUALIFIED

// An entry's header has codes for only the first six. A value of any later type is always an object, which
// knows its type.
constexpr bool has_header_code(Type type) { return static_cast<int>(type) < 6; }

}  // namespace aerie::store
