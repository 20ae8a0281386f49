# With AERIE_PCH, precompiles cmake/precompiled.h and any further headers for a target big enough to gain.
function(aerie_precompile target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(AERIE_PCH AND count GREATER 4)
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h ${ARGN})
  endif()
endfunction()

# The target system::NAME, for a library that not every distribution describes to pkg-config. FOLDERS are where the
# header may be, below the usual places. The options AERIE_<NAME>_INCLUDE_DIR and AERIE_<NAME>_LIBRARY override the search.
function(aerie_find_library name header)
  cmake_parse_arguments(ARG "STATIC" "" "OTHER_NAMES;FOLDERS" ${ARGN})
  if(ARG_STATIC)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  string(TOUPPER AERIE_${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARG_FOLDERS} REQUIRED)
  find_library(${prefix}_LIBRARY NAMES ${name} ${ARG_OTHER_NAMES} REQUIRED)
  add_library(system::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(system::${name} PROPERTIES
    IMPORTED_LOCATION ${${prefix}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${prefix}_INCLUDE_DIR})
endfunction()

# A library of every source file below the current folder, but for those that match EXCLUDE.
# PRECOMPILE names the headers that most of them include.
function(aerie_library name)
  cmake_parse_arguments(ARG "" "EXCLUDE" "PRECOMPILE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${ARG_EXCLUDE}")
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  aerie_precompile(${name} ${ARG_PRECOMPILE})
endfunction()

# A GoogleTest program, NAME-tests, of every source file below the current folder.
function(aerie_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}-tests ${sources})
  target_link_libraries(${name}-tests PRIVATE GTest::gtest_main ${ARGN})
  target_compile_definitions(${name}-tests PRIVATE AERIE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  aerie_precompile(${name}-tests <gtest/gtest.h>)

  # A process per test would spend longer starting than testing, above all under the sanitizers.
  set(shards 4)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}.${shard} COMMAND ${name}-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name}.${shard} PROPERTIES
      TIMEOUT 1800 ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()
