add_subdirectory(fuzz)
if(NOT AERIE_TESTS)
  return()
endif()

find_package(GTest REQUIRED)
add_subdirectory(bench)

# Test code is compiled far more often than its speed matters.
add_compile_options(-O0 $<$<BOOL:${AERIE_FUZZ}>:-fno-sanitize=fuzzer-no-link>)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
if(AERIE_LTO)
  # The libraries under test still hold intermediate code.
  add_link_options($<$<CONFIG:Release>:-flto=auto>)
endif()
add_subdirectory(support)
add_subdirectory(base)
add_subdirectory(eventloop)
add_subdirectory(protocol)
add_subdirectory(store)
add_subdirectory(server)
add_subdirectory(admin)
add_subdirectory(integration)
add_subdirectory(differential)
