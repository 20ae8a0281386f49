find_package(OpenSSL REQUIRED)
aerie_library(aerie_test_support)
target_link_libraries(aerie_test_support PUBLIC aerie_eventloop aerie_protocol GTest::gtest OpenSSL::SSL)
# A test program that starts the server also needs add_dependencies(NAME-tests aerie-server).
set_source_files_properties(server_process.cpp PROPERTIES
  COMPILE_DEFINITIONS AERIE_SERVER_BINARY="${PROJECT_BINARY_DIR}/aerie-server")
