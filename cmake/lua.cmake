# The target aerie_lua: Lua 5.1.5 built as C++, lua-cjson and lua-bitop, all linked statically. The four paths are
# options, and docs/install.md says how to build what they name.
#
# The archives are named by path. The pkg-config files of cjson and bitop would add the C build of Lua, whose
# errors skip destructors.
find_path(AERIE_LUA_INCLUDE_DIR lua.hpp PATH_SUFFIXES lua5.1 lua-5.1 lua51
          DOC "The folder with the headers of Lua 5.1.5")
find_library(AERIE_LUA_LIBRARY NAMES liblua5.1-c++.a liblua-c++.a liblua++.a
             DOC "The static library of Lua 5.1.5, compiled as C++")
find_library(AERIE_LUA_CJSON_LIBRARY NAMES liblua5.1-cjson.a liblua-cjson.a DOC "The static library of lua-cjson")
find_library(AERIE_LUA_BITOP_LIBRARY NAMES liblua5.1-bitop.a liblua-bitop.a DOC "The static library of lua-bitop")

# Stops unless a file has this text. The wrong Lua might otherwise link, and fail only when a script runs.
function(aerie_check_lua option file pattern wanted)
  if(EXISTS "${file}")
    file(STRINGS "${file}" found REGEX "${pattern}" LIMIT_COUNT 1)
  endif()
  if(NOT found)
    message(FATAL_ERROR "${option} is ${${option}}, but must name ${wanted}. "
                        "See \"On other distributions\" in docs/install.md.")
  endif()
endfunction()
aerie_check_lua(AERIE_LUA_INCLUDE_DIR "${AERIE_LUA_INCLUDE_DIR}/lua.h" "LUA_RELEASE.*Lua 5\\.1\\.5"
                "the folder with the headers of Lua 5.1.5")
foreach(option AERIE_LUA_LIBRARY AERIE_LUA_CJSON_LIBRARY AERIE_LUA_BITOP_LIBRARY)
  aerie_check_lua(${option} "${${option}}" "^!<arch>$" "a static library")
endforeach()
aerie_check_lua(AERIE_LUA_LIBRARY "${AERIE_LUA_LIBRARY}" "^_Z11luaH_setstrP9lua_State" "Lua 5.1.5 compiled as C++")
aerie_check_lua(AERIE_LUA_LIBRARY "${AERIE_LUA_LIBRARY}" "^lua_newstate$" "a Lua whose API is extern \"C\"")

add_library(aerie_lua INTERFACE)
target_include_directories(aerie_lua SYSTEM INTERFACE ${AERIE_LUA_INCLUDE_DIR})
target_link_libraries(aerie_lua INTERFACE ${AERIE_LUA_CJSON_LIBRARY} ${AERIE_LUA_BITOP_LIBRARY} ${AERIE_LUA_LIBRARY})

# Lua's calls to these functions go to server/scripting/string_table.cpp.
target_link_options(aerie_lua INTERFACE
  LINKER:--wrap=_Z12luaS_newlstrP9lua_StatePKcm
  LINKER:--wrap=_Z11luaS_resizeP9lua_Statei
  LINKER:--wrap=_Z8luaH_setP9lua_StateP5TablePK10lua_TValue
  LINKER:--wrap=_Z11luaH_setstrP9lua_StateP5TableP7TString)
