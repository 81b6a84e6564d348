find_package(SQLite3 REQUIRED)

# What a store should hold. It knows only the interface.
add_library(warpkin_store_model STATIC model.cc)
target_link_libraries(warpkin_store_model PUBLIC warpkin_server_store)

# Throwaway PostgreSQL databases.
add_library(warpkin_test_database STATIC postgres/database.cc)
target_include_directories(warpkin_test_database PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(warpkin_test_database PRIVATE
  WARPKIN_POSTGRES_SCRIPT="${PROJECT_SOURCE_DIR}/scripts/postgres")
target_link_libraries(warpkin_test_database PUBLIC warpkin_server_postgres)

warpkin_test(store_test
  SOURCES contract_test.cc postgres/postgres_store_test.cc sqlite/backup_file_test.cc
          sqlite/fault_test.cc sqlite/faulty_disk.cc sqlite/sqlite_store_test.cc
          sqlite/housekeeping_test.cc sqlite/merge_test.cc sqlite/upgrade_test.cc
  LIBRARIES warpkin_server_sqlite warpkin_store_model warpkin_test_database SQLite::SQLite3)

warpkin_test(crash_test SOURCES crash_test.cc LIBRARIES warpkin::client)
target_compile_definitions(crash_test PRIVATE WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>")
add_dependencies(crash_test warpkin-server)
