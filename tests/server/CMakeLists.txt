find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_subdirectory(store)

add_library(warpkin_local_server STATIC local_server.cc)
target_link_libraries(warpkin_local_server PUBLIC warpkin_server warpkin_client warpkin_proto)

warpkin_test(server_test
  SOURCES api/append_test.cc api/channel_test.cc api/clusters_test.cc api/compare_measures_test.cc
          api/discovery_test.cc
          api/enums_test.cc api/filter_test.cc
          api/fuzz_requests.cc api/guard_test.cc api/keys_test.cc api/limits_test.cc
          api/measures_test.cc api/methods_test.cc api/random_requests_test.cc
          api/recording_test.cc api/retention_test.cc api/search_test.cc api/series_test.cc api/tag_test.cc
          api/tune_all_test.cc api/update_test.cc api/watch_test.cc
          db/filter_text_test.cc db/shard_test.cc
          grpc/service_test.cc program_test.cc soak_test.cc
  LIBRARIES warpkin_local_server warpkin_server_api warpkin_server_sqlite OpenSSL::Crypto)
target_compile_definitions(server_test PRIVATE
  WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>"
  WARPKIN_EXAMPLE_PROGRAM="$<TARGET_FILE:warpkin-example>")
add_dependencies(server_test warpkin-server warpkin-example)
set_tests_properties(server_test PROPERTIES TIMEOUT 300)

warpkin_test(concurrency_test
  SOURCES api/concurrency_test.cc api/open_calls_test.cc api/subscription_test.cc
          db/commit_test.cc db/compaction_test.cc db/group_commit_test.cc
  LIBRARIES warpkin_local_server warpkin_server_api warpkin_server_sqlite)

warpkin_test(node_test
  SOURCES api/node_writes_test.cc db/node_test.cc
  LIBRARIES warpkin_local_server warpkin_server_api warpkin_server_sqlite warpkin_test_database)

warpkin_test(cluster_test
  SOURCES cluster/answers_test.cc cluster/nodes_test.cc cluster/test_cluster.cc
  LIBRARIES warpkin_local_server warpkin_test_database)

add_executable(warpkin-example ${PROJECT_SOURCE_DIR}/client/cpp/examples/nearest.cc)
target_link_libraries(warpkin-example PRIVATE warpkin::client)

# Built by scripts/fuzz.
add_executable(fuzz_requests EXCLUDE_FROM_ALL api/fuzz_requests.cc)
target_link_options(fuzz_requests PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_requests PRIVATE warpkin_server_api warpkin_server_sqlite)
