find_package(SQLite3 REQUIRED)

add_library(warpkin_store_model STATIC model.cc)
target_link_libraries(warpkin_store_model PUBLIC warpkin_store SQLite::SQLite3)

warpkin_test(store_test
  SOURCES fault_test.cc faulty_disk.cc store_test.cc upgrade_test.cc
  LIBRARIES warpkin_store_model)

warpkin_test(crash_test SOURCES crash_test.cc LIBRARIES warpkin::client)
target_compile_definitions(crash_test PRIVATE WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>")
add_dependencies(crash_test warpkin-server)
