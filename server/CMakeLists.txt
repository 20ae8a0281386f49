find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
aerie_find_library(systemd systemd/sd-daemon.h OTHER_NAMES elogind FOLDERS elogind)
aerie_find_library(http_parser http_parser.h)
include(${PROJECT_SOURCE_DIR}/cmake/lua.cmake)

aerie_library(aerie_server EXCLUDE "/main\\.cpp$"
              PRECOMPILE <fmt/core.h> command/command_table.h engine/engine.h)
target_compile_definitions(aerie_server PUBLIC AERIE_VERSION="${PROJECT_VERSION}")
target_link_libraries(aerie_server PUBLIC aerie_eventloop aerie_protocol aerie_store
                      spdlog::spdlog OpenSSL::SSL Threads::Threads system::systemd system::http_parser aerie_lua)

# Debian's libbacktrace comes with g++, among headers that other compilers must not search. Elsewhere it is a package.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name
                OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
find_path(AERIE_BACKTRACE_INCLUDE_DIR backtrace.h HINTS ${gcc_folder}/include REQUIRED)
find_library(AERIE_BACKTRACE_LIBRARY NAMES libbacktrace.a backtrace HINTS ${gcc_folder} REQUIRED)
set(backtrace_header ${AERIE_BACKTRACE_INCLUDE_DIR}/backtrace.h)
target_link_libraries(aerie_server PUBLIC ${AERIE_BACKTRACE_LIBRARY})
set_source_files_properties(process/crash_report.cpp PROPERTIES
  COMPILE_DEFINITIONS AERIE_BACKTRACE_HEADER="${backtrace_header}" SKIP_PRECOMPILE_HEADERS ON)

add_executable(aerie-server main.cpp)
target_link_libraries(aerie-server PRIVATE aerie_server)
set_target_properties(aerie-server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
