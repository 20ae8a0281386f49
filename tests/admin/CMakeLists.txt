find_package(nlohmann_json 3 REQUIRED)
aerie_tests(admin aerie_admin aerie_test_support nlohmann_json::nlohmann_json)
add_dependencies(admin-tests aerie-admin aerie-server)
set_source_files_properties(run_admin.cpp PROPERTIES
  COMPILE_DEFINITIONS AERIE_ADMIN_BINARY="${PROJECT_BINARY_DIR}/aerie-admin")
