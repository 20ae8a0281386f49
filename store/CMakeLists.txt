pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
find_package(hwy REQUIRED)
find_package(simdjson REQUIRED)
aerie_find_library(lzf lzf.h FOLDERS liblzf)
# Its parameters for training and for bare frames are offered only with static linking.
aerie_find_library(zstd zstd.h STATIC)

aerie_library(aerie_store PRECOMPILE keyspace/key_handle.h)
target_link_libraries(aerie_store PUBLIC aerie_base
                      PRIVATE PkgConfig::ISAL PkgConfig::RE2 PkgConfig::XXHASH hwy::hwy simdjson::simdjson
                              system::lzf system::zstd)
# For the instruction that counts a vector's bits. All files that dispatch must agree on it.
set_source_files_properties(types/string/kernels.cpp types/vset/kernels.cpp PROPERTIES
  COMPILE_DEFINITIONS HWY_WANT_AVX3_DL SKIP_PRECOMPILE_HEADERS ON)
