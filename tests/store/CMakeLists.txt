find_package(SQLite3 REQUIRED)

add_library(warpkin_store_model STATIC model.cc)
target_link_libraries(warpkin_store_model PUBLIC warpkin_store SQLite::SQLite3)

warpkin_test(store_test
  SOURCES fault_test.cc faulty_disk.cc store_test.cc upgrade_test.cc
  LIBRARIES warpkin_store_model)

add_executable(store_bench store_bench.cc)
target_link_libraries(store_bench PRIVATE warpkin_store_model)

add_executable(import_bench import_bench.cc)
target_link_libraries(import_bench PRIVATE warpkin_client warpkin_formats warpkin_store)
target_compile_definitions(import_bench PRIVATE
  WARPKIN_CLI_PROGRAM="$<TARGET_FILE:warpkin>"
  WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>")
add_dependencies(import_bench warpkin warpkin-server)

set_target_properties(import_bench store_bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
