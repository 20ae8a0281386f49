set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Line tables let a crash log name its source lines.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

# A fused multiply-add rounds differently, so ARM64 would give other distances and scores than x86-64.
add_compile_options(-ffp-contract=off)

# Rows of the command and settings tables name only the fields that differ from the defaults.
add_compile_options(-Wall -Wextra -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ 12 reports std::string concatenation as overlapping (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()
if(AERIE_WERROR)
  add_compile_options(-Werror)
endif()

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ${AERIE_LTO})

if(AERIE_SANITIZE OR AERIE_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # The vptr check opens a pipe, and so gives false reports in the tests that use up all descriptors.
  add_compile_options(-fno-sanitize=vptr)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(AERIE_SANITIZE)
endif()
if(AERIE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
