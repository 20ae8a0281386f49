include(CheckCXXSymbolExists)

aerie_library(aerie_eventloop EXCLUDE "/eventloop/(examples/|backends/(epoll|io_uring|kqueue|evport))")

# Adds a backend if the system has its call.
function(aerie_backend name call header)
  string(TOUPPER AERIE_HAVE_${name} available)
  check_cxx_symbol_exists(${call} "sys/types.h;${header}" ${available})
  if(${available})
    target_sources(aerie_eventloop PRIVATE backends/${name}.cpp)
    target_compile_definitions(aerie_eventloop PRIVATE ${available})
  endif()
endfunction()
aerie_backend(epoll epoll_create1 sys/epoll.h)
aerie_backend(kqueue kqueue sys/event.h)
aerie_backend(evport port_create port.h)

if(AERIE_HAVE_EPOLL)
  pkg_check_modules(URING REQUIRED IMPORTED_TARGET liburing)
  target_sources(aerie_eventloop PRIVATE backends/io_uring.cpp)
  target_compile_definitions(aerie_eventloop PRIVATE AERIE_HAVE_IO_URING)
  target_link_libraries(aerie_eventloop PRIVATE PkgConfig::URING)
endif()

if(AERIE_TESTS)
  add_executable(echo-server examples/echo_server.cpp)
  target_link_libraries(echo-server PRIVATE aerie_eventloop)
endif()
