#include <string>

#include "server/scripting/interpreter.h"
#include "server/scripting/long_brackets.h"
#include "tests/fuzz/fuzzing.h"

using namespace aerie;

namespace {

// Lua's own lexer is the judge.
bool is_refused_for_nesting(std::string_view source) {
  static Interpreter interpreter;
  lua_State* lua = interpreter.state();
  lua_gc(lua, LUA_GCSTOP, 0);
  luaL_loadbuffer(lua, source.data(), source.size(), "=");
  const bool refused = pop_text(lua).ends_with(": nesting of [[...]] is deprecated near '['");
  lua_gc(lua, LUA_GCCOLLECT, 0);
  return refused;
}

}  // namespace

// No nesting is left for Lua to refuse, and nothing but levels is added.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string source = " " + std::string(test::as_text(data, size));  // Never taken for bytecode.
  const LongBrackets brackets(source);
  std::string leveled = brackets.leveled_source(Interpreter::max_chunk_size).value();
  test::require(brackets.need_level() == (leveled != source));
  test::require(!is_refused_for_nesting(leveled));
  std::erase(source, '=');
  std::erase(leveled, '=');
  test::require(leveled == source);
  return 0;
}
