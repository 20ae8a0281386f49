add_test(NAME packaging.image COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/image_test.sh $<TARGET_FILE:aerie-server>)
set_tests_properties(packaging.image PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)

add_test(NAME packaging.cluster COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cluster_test.sh $<TARGET_FILE:aerie-server>)
set_tests_properties(packaging.cluster PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)
