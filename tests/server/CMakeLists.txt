find_package(benchmark CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_library(warpkin_local_server STATIC local_server.cc)
target_link_libraries(warpkin_local_server PUBLIC warpkin_server warpkin_client)

warpkin_test(server_test
  SOURCES access_test.cc append_test.cc channel_test.cc fuzz_requests.cc limits_test.cc
          program_test.cc random_requests_test.cc recording_test.cc search_test.cc series_test.cc
          soak_test.cc tag_test.cc
  LIBRARIES warpkin_local_server OpenSSL::Crypto)
target_compile_definitions(server_test PRIVATE
  WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>"
  WARPKIN_EXAMPLE_PROGRAM="$<TARGET_FILE:warpkin-example>")
add_dependencies(server_test warpkin-server warpkin-example)
set_tests_properties(server_test PROPERTIES TIMEOUT 300)

add_executable(call_bench call_bench.cc)
target_link_libraries(call_bench PRIVATE warpkin_local_server benchmark::benchmark)
target_compile_definitions(call_bench PRIVATE WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>")
add_dependencies(call_bench warpkin-server)

add_executable(warpkin-example ${PROJECT_SOURCE_DIR}/client/examples/nearest.cc)
target_link_libraries(warpkin-example PRIVATE warpkin::client)

# Needs clang, and -fsanitize=fuzzer-no-link among the flags.
add_executable(fuzz_requests EXCLUDE_FROM_ALL fuzz_requests.cc)
target_link_options(fuzz_requests PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_requests PRIVATE warpkin_server)
