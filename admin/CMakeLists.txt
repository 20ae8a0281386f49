find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

aerie_library(aerie_admin EXCLUDE "/main\\.cpp$" PRECOMPILE <filesystem> <fmt/core.h>)
target_link_libraries(aerie_admin PUBLIC aerie_server
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::NCURSES PkgConfig::XXHASH)

add_executable(aerie-admin main.cpp)
target_link_libraries(aerie-admin PRIVATE aerie_admin)
set_target_properties(aerie-admin PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
