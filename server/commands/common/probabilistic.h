#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "server/commands/common/handler.h"

// What the commands of the filters and sketches share.
namespace aerie {

// The key's object. They fail with WRONGTYPE, or with `if_missing`.
template <class Object>
const Object& object_of(const KeyReader& key, std::string_view if_missing) {
  key.require(Object::value_type);
  if (!key) fail(if_missing);
  return key.value().object<Object>();
}
template <class Object>
Object& object_of(KeyWriter& key, std::string_view if_missing) {
  return const_cast<Object&>(object_of<Object>(std::as_const(key), if_missing));
}
// Null if the key is missing or has another type.
template <class Object>
const Object* find_object(const KeyReader& key) {
  return key && key.type() == Object::value_type ? &key.value().object<Object>() : nullptr;
}

// A short command can ask for gigabytes, so it may take only what `maxmemory` could hold. What has already
// happened on a primary has no such limit.
std::size_t allocation_budget(const Call& call);
// Fails if it is past that, or is more than the system has.
void require_memory(const Call& call, std::uint64_t bytes);

// Makes the key, with Object::init(). The command has yet to call changed().
template <class Object, class Parameters>
Object& create_object(KeyWriter& key, const Parameters& parameters) {
  store::OwnedValue value(Object::value_type);
  value.object<Object>().init(parameters);
  key.put(std::move(value));
  return key.value().object<Object>();
}

// A field of an INFO command, whose names are simple strings.
void reply_info_field(ReplyWriter& reply, std::string_view name, std::integral auto number) {
  reply.simple(name);
  reply.integer(static_cast<std::int64_t>(number));
}

}  // namespace aerie
