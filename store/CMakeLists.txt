pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
aerie_find_library(lzf lzf.h FOLDERS liblzf)

aerie_library(aerie_store PRECOMPILE keyspace/key_handle.h)
target_link_libraries(aerie_store PUBLIC aerie_base aerie_protocol PRIVATE PkgConfig::XXHASH system::lzf)
