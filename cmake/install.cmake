include(GNUInstallDirs)

install(TARGETS aerie-server aerie-admin COMPONENT server)
install(FILES README.md CONTRIBUTING.md redis.conf.example
        DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT server)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT server)

# The licence notices of the code that is inside the binary, whether linked statically or compiled from headers.
# A plain installation takes those that it finds. The component `notices`, which the package and the image install,
# fails if one is missing.
set(notices_folder ${CMAKE_INSTALL_DOCDIR}/third-party)
function(aerie_install_notice library debian_package)
  set(notice FILES /usr/share/doc/${debian_package}/copyright DESTINATION ${notices_folder} RENAME ${library}.txt)
  install(${notice} COMPONENT server OPTIONAL)
  install(${notice} COMPONENT notices EXCLUDE_FROM_ALL)
endfunction()
aerie_install_notice(lua liblua5.1-0-dev)
aerie_install_notice(lua-cjson lua-cjson-dev)
aerie_install_notice(lua-bitop lua-bitop-dev)
aerie_install_notice(xxhash libxxhash-dev)
aerie_install_notice(zstd libzstd-dev)
aerie_install_notice(spdlog libspdlog-dev)
aerie_install_notice(fmt libfmt-dev)
aerie_install_notice(liburing liburing-dev)
aerie_install_notice(simdjson libsimdjson-dev)
aerie_install_notice(highway libhwy-dev)
aerie_install_notice(cli11 libcli11-dev)
aerie_install_notice(nlohmann-json nlohmann-json3-dev)

# libbacktrace is a part of GCC, with no package of its own. Its notice is the comment that opens its header.
get_directory_property(backtrace_header DIRECTORY ${PROJECT_SOURCE_DIR}/server DEFINITION backtrace_header)
file(READ "${backtrace_header}" backtrace_text)
if(NOT backtrace_text MATCHES "^/\\* ([^*]*Copyright[^*]*Redistribution[^*]*[^ *]) *\\*/")
  message(FATAL_ERROR "${backtrace_header} does not open with libbacktrace's licence notice")
endif()
file(WRITE ${PROJECT_BINARY_DIR}/libbacktrace.txt "${CMAKE_MATCH_1}\n")
install(FILES ${PROJECT_BINARY_DIR}/libbacktrace.txt DESTINATION ${notices_folder} COMPONENT notices)

# These name fixed paths and a user, so only the Debian package has them.
install(FILES packaging/debian/aerie.service packaging/debian/aerie@.service
        DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/debian/aerie.conf packaging/debian/cluster.conf
        DESTINATION /etc/aerie COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Aerie project")
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Aerie speaks Redis's protocol and reads its configuration files.")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, init-system-helpers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS redis-tools)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/packaging/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
