pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
find_package(hwy REQUIRED)
find_package(simdjson REQUIRED)
aerie_find_library(lzf lzf.h FOLDERS liblzf)

aerie_library(aerie_store PRECOMPILE keyspace/key_handle.h)
target_link_libraries(aerie_store PUBLIC aerie_base
                      PRIVATE PkgConfig::RE2 PkgConfig::XXHASH hwy::hwy simdjson::simdjson system::lzf)
