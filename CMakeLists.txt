cmake_minimum_required(VERSION 3.25)
project(aerie VERSION 0.1.0 DESCRIPTION "A Redis-compatible, single-threaded key-value server" LANGUAGES CXX)

option(AERIE_TESTS "Build the tests, examples and micro-benchmarks" OFF)
option(AERIE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(AERIE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(AERIE_LTO "Optimize a Release build at link time" ON)
option(AERIE_PCH "Precompile the headers that most files include" ON)
option(AERIE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()

include(cmake/compiler.cmake)
include(cmake/targets.cmake)
find_package(PkgConfig REQUIRED)

add_subdirectory(base)
add_subdirectory(eventloop)
add_subdirectory(protocol)
add_subdirectory(store)
add_subdirectory(server)
include(cmake/install.cmake)

if(AERIE_TESTS OR AERIE_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
