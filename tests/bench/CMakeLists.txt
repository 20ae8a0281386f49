find_package(benchmark REQUIRED)
find_package(OpenSSL REQUIRED)

# NAME_bench.cpp becomes the Google Benchmark program NAME-bench.
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  string(REGEX REPLACE "_bench$" "-bench" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE benchmark::benchmark_main aerie_eventloop aerie_protocol aerie_store)
endforeach()

add_executable(aerie-load load.cpp request_template.cpp)
target_link_libraries(aerie-load PRIVATE aerie_eventloop aerie_protocol aerie_store OpenSSL::SSL)

add_executable(aerie-arrivals arrivals.cpp request_template.cpp)
target_link_libraries(aerie-arrivals PRIVATE aerie_eventloop aerie_protocol)

add_executable(aerie-cluster-simulation cluster_simulation.cpp ../server/cluster/simulation.cpp)
target_link_libraries(aerie-cluster-simulation PRIVATE aerie_server)

add_library(aerie-slow-disk MODULE slow_disk.cpp)
