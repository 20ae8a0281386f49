#include "server/scripting/string_table.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <span>
#include <utility>

#include "base/bytes.h"
#include "base/random.h"
#include "server/scripting/lua_internals.h"
#include "store/table/directory.h"

namespace aerie {

using lua_internals::Global;
using lua_internals::String;
using lua_internals::Value;

// The linker sends Lua's calls here. The compiler sees none of those, and must not drop the functions.
[[gnu::used]] String* intern_lua_string(lua_State* lua, const char* bytes,
                                        std::size_t length) asm("__wrap__Z12luaS_newlstrP9lua_StatePKcm");
[[gnu::used]] void resize_string_table(lua_State* lua,
                                       int bucket_count) asm("__wrap__Z11luaS_resizeP9lua_Statei");
[[gnu::used]] Value* set_lua_key(lua_State* lua, void* table,
                                 const Value* key) asm("__wrap__Z8luaH_setP9lua_StateP5TablePK10lua_TValue");
[[gnu::used]] Value* set_lua_string_key(lua_State* lua, void* table,
                                        String* key) asm("__wrap__Z11luaH_setstrP9lua_StateP5TableP7TString");

namespace {

// Up to here, stock Lua's hash is Redis's too.
constexpr std::size_t max_short_length = 31;
constexpr int max_bucket_count = 1 << 30;

const std::uint64_t fast_hash_seed = random_seed();

// Lua 5.1's shift-add-xor hash, over every byte, from the last to the first.
std::uint32_t redis_hash(std::string_view text) {
  auto hash = static_cast<std::uint32_t>(text.size());
  for (auto byte = text.rbegin(); byte != text.rend(); ++byte) {
    hash ^= (hash << 5) + (hash >> 2) + static_cast<unsigned char>(*byte);
  }
  return hash;
}

std::uint32_t fast_hash(std::string_view text) {
  return static_cast<std::uint32_t>(store::hash_bytes(text, fast_hash_seed));
}

bool holds_bucket_hash(const String& string) {
  return string.length <= max_short_length || !string.has_redis_hash;
}

String*& bucket_for(const Global& global, std::uint32_t hash) {
  return global.buckets[hash & static_cast<std::uint32_t>(global.bucket_count - 1)];
}

void link(String* string, String*& bucket) { string->next = std::exchange(bucket, string); }

String* find_string(const Global& global, std::string_view text, std::uint32_t hash) {
  for (String* string = bucket_for(global, hash); string != nullptr; string = string->next) {
    if ((string->hash == hash || !holds_bucket_hash(*string)) && same_bytes(string->text(), text))
      return string;
  }
  return nullptr;
}

// The collector frees the string, and takes it out of its bucket and of the count.
String* add_string(lua_State* lua, std::string_view text, std::uint32_t hash) {
  Global& global = lua_internals::global_of(lua);
  void* block = lua_internals::reallocate(lua, nullptr, 0, sizeof(String) + text.size() + 1);
  auto* string = new (block) String{.type = LUA_TSTRING,
                                    .marks = global.current_white(),
                                    .has_redis_hash = text.size() <= max_short_length,
                                    .hash = hash,
                                    .length = text.size()};
  *std::copy(text.begin(), text.end(), string->bytes()) = '\0';
  link(string, bucket_for(global, hash));
  if (std::cmp_greater(++global.string_count, global.bucket_count) &&
      global.bucket_count < max_bucket_count) {
    resize_string_table(lua, 2 * global.bucket_count);
  }
  return string;
}

void prepare_as_key(String& string) {
  if (string.has_redis_hash) [[likely]] {
    return;
  }
  string.hash = redis_hash(string.text());
  string.has_redis_hash = true;
}

bool has_expected_thread_layout(lua_State* lua) {
  const lua_internals::Thread& thread = lua_internals::thread_of(lua);
  void* context = nullptr;
  return thread.type == LUA_TTHREAD && thread.top - thread.base == lua_gettop(lua) &&
         thread.global->allocator == lua_getallocf(lua, &context) &&
         thread.global->allocator_context == context;
}

// Lua's own code must find a string that was added here, and make one that looks the same.
bool has_expected_string_layout(lua_State* lua) {
  constexpr std::string_view ours = "added by Aerie";
  constexpr std::string_view theirs = "added by Lua";
  push_text(lua, ours);
  const Value pushed = lua_internals::thread_of(lua).top[-1];
  const bool is_shared = pushed.type == LUA_TSTRING && pushed.string->bytes() == lua_tostring(lua, -1) &&
                         pushed.string == lua_internals::stock_intern(lua, ours.data(), ours.size());
  lua_pop(lua, 1);

  const Global& global = lua_internals::global_of(lua);
  const std::uint32_t count = global.string_count;
  String* made = lua_internals::stock_intern(lua, theirs.data(), theirs.size());
  made->has_redis_hash = true;
  return is_shared && global.string_count == count + 1 && made->type == LUA_TSTRING &&
         made->marks == global.current_white() && made->keyword == 0 &&
         made == find_string(global, theirs, redis_hash(theirs));
}

bool hashes_keys_as_redis(lua_State* lua) {
  constexpr std::string_view key = "a key of which stock Lua would hash only some bytes";
  lua_newtable(lua);
  push_text(lua, key);
  const String* string = lua_internals::thread_of(lua).top[-1].string;
  lua_pushboolean(lua, 1);
  lua_rawset(lua, -3);
  const bool same = string->hash == redis_hash(key);
  lua_pop(lua, 1);
  return same;
}

}  // namespace

String* intern_lua_string(lua_State* lua, const char* bytes, std::size_t length) {
  const Global& global = lua_internals::global_of(lua);
  const std::string_view text(bytes, length);
  const std::uint32_t hash = length <= max_short_length ? redis_hash(text) : fast_hash(text);
  String* known = find_string(global, text, hash);
  if (known == nullptr) return add_string(lua, text, hash);
  // Garbage that is not yet freed is in use again.
  if ((known->marks & lua_internals::white_marks & ~global.current_white()) != 0) {
    known->marks ^= lua_internals::white_marks;
  }
  return known;
}

// Stock Lua does not resize while the collector sweeps the buckets, so with the collector stopped there, they
// would grow without bound. Doubling is safe: no string moves to a lower bucket, behind the sweep, and a
// second sweep keeps what the first kept. The collector asks for fewer buckets only after its sweep.
void resize_string_table(lua_State* lua, int bucket_count) {
  Global& global = lua_internals::global_of(lua);
  const std::span<String*> old_buckets(global.buckets, global.bucket_count);
  global.buckets =
      static_cast<String**>(lua_internals::reallocate(lua, nullptr, 0, bucket_count * sizeof(String*)));
  global.bucket_count = bucket_count;
  std::fill_n(global.buckets, bucket_count, nullptr);
  for (String* rest : old_buckets) {
    while (rest != nullptr) {
      String* string = std::exchange(rest, rest->next);
      link(string, bucket_for(global, holds_bucket_hash(*string) ? string->hash : fast_hash(string->text())));
    }
  }
  lua_internals::reallocate(lua, old_buckets.data(), old_buckets.size_bytes(), 0);
}

Value* set_lua_key(lua_State* lua, void* table, const Value* key) {
  if (key->type == LUA_TSTRING) prepare_as_key(*key->string);
  return lua_internals::stock_set(lua, table, key);
}

Value* set_lua_string_key(lua_State* lua, void* table, String* key) {
  prepare_as_key(*key);
  return lua_internals::stock_set_string(lua, table, key);
}

void check_lua_layout(lua_State* lua) {
  if (has_expected_thread_layout(lua) && has_expected_string_layout(lua) && hashes_keys_as_redis(lua)) return;
  std::fputs("This binary was linked with a Lua whose internals are not those of Lua 5.1.5.\n", stderr);
  std::abort();
}

}  // namespace aerie
