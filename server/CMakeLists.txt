find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
include(${PROJECT_SOURCE_DIR}/cmake/lua.cmake)

aerie_library(aerie_server EXCLUDE "/main\\.cpp$"
              PRECOMPILE <fmt/core.h> command/command_table.h engine/engine.h)
target_compile_definitions(aerie_server PUBLIC AERIE_VERSION="${PROJECT_VERSION}")
target_link_libraries(aerie_server PUBLIC aerie_eventloop aerie_protocol aerie_store
                      spdlog::spdlog OpenSSL::SSL Threads::Threads PkgConfig::SYSTEMD aerie_lua backtrace)

# libbacktrace comes with g++, among headers that other compilers must not search.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=include/backtrace.h
                OUTPUT_VARIABLE backtrace_header OUTPUT_STRIP_TRAILING_WHITESPACE)
set_source_files_properties(process/crash_report.cpp PROPERTIES
  COMPILE_DEFINITIONS AERIE_BACKTRACE_HEADER="${backtrace_header}" SKIP_PRECOMPILE_HEADERS ON)

add_executable(aerie-server main.cpp)
target_link_libraries(aerie-server PRIVATE aerie_server)
set_target_properties(aerie-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
