warpkin_test(analysis_test
  SOURCES evaluation_test.cc graph_cache_test.cc snn_test.cc ties_test.cc vote_test.cc
  LIBRARIES warpkin_analysis)

add_executable(snn_bench snn_bench.cc)
target_link_libraries(snn_bench PRIVATE warpkin_analysis)
set_target_properties(snn_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
