# The target aerie_lua: the system's Lua built as C++, lua-cjson and lua-bitop, all linked statically.
#
# The archives are named by path. The pkg-config files of cjson and bitop would add the C build of Lua, whose
# errors skip destructors.
pkg_check_modules(LUA REQUIRED lua5.1-c++=5.1.5)
find_library(LUA_ARCHIVE liblua5.1-c++.a HINTS ${LUA_LIBRARY_DIRS} REQUIRED)
find_library(LUA_CJSON_ARCHIVE liblua5.1-cjson.a HINTS ${LUA_LIBRARY_DIRS} REQUIRED)
find_library(LUA_BITOP_ARCHIVE liblua5.1-bitop.a HINTS ${LUA_LIBRARY_DIRS} REQUIRED)

add_library(aerie_lua INTERFACE)
target_include_directories(aerie_lua SYSTEM INTERFACE ${LUA_INCLUDE_DIRS})
target_link_libraries(aerie_lua INTERFACE ${LUA_CJSON_ARCHIVE} ${LUA_BITOP_ARCHIVE} ${LUA_ARCHIVE})

# Lua's calls to these functions go to server/scripting/string_table.cpp.
target_link_options(aerie_lua INTERFACE
  LINKER:--wrap=_Z12luaS_newlstrP9lua_StatePKcm
  LINKER:--wrap=_Z11luaS_resizeP9lua_Statei
  LINKER:--wrap=_Z8luaH_setP9lua_StateP5TablePK10lua_TValue
  LINKER:--wrap=_Z11luaH_setstrP9lua_StateP5TableP7TString)
