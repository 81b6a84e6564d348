find_package(benchmark CONFIG REQUIRED)

# warpkin_benchmark(NAME SOURCES file... LIBRARIES target...) adds a program to build/tests/. It
# knows where the server and the command line are.
function(warpkin_benchmark name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES})
  target_compile_definitions(${name} PRIVATE
    WARPKIN_CLI_PROGRAM="$<TARGET_FILE:warpkin>"
    WARPKIN_SERVER_PROGRAM="$<TARGET_FILE:warpkin-server>"
    WARPKIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_dependencies(${name} warpkin warpkin-server)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

warpkin_benchmark(call_bench SOURCES call_bench.cc
  LIBRARIES warpkin_local_server benchmark::benchmark)
warpkin_benchmark(http_bench SOURCES http_bench.cc LIBRARIES warpkin_common warpkin_local_server)
warpkin_benchmark(churn_bench SOURCES churn_bench.cc LIBRARIES warpkin_local_server)
warpkin_benchmark(write_bench SOURCES write_bench.cc LIBRARIES warpkin_local_server)
warpkin_benchmark(engine_bench SOURCES engine/kernels.cc engine/searches.cc
  LIBRARIES warpkin_reference benchmark::benchmark_main)
warpkin_benchmark(headline SOURCES headline/main.cc headline/scalar_cascade.cc
  LIBRARIES warpkin_client warpkin_formats)
# The baseline gets all that the compiler and this CPU can give it.
set_source_files_properties(headline/scalar_cascade.cc PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
warpkin_benchmark(import_bench SOURCES import_bench.cc
  LIBRARIES warpkin_client warpkin_formats warpkin_server_sqlite)
warpkin_benchmark(read_bench SOURCES read_bench.cc LIBRARIES warpkin_formats ${WARPKIN_LIBCSV})
warpkin_benchmark(snn_bench SOURCES snn_bench.cc LIBRARIES warpkin_core)
warpkin_benchmark(store_bench SOURCES store_bench.cc LIBRARIES warpkin_server_sqlite warpkin_store_model)
warpkin_benchmark(watch_bench SOURCES watch_bench.cc LIBRARIES warpkin_client warpkin_common)
warpkin_benchmark(survey
  SOURCES survey/learning.cc survey/main.cc survey/rig.cc survey/searching.cc survey/serving.cc
          survey/workload.cc
  LIBRARIES warpkin_client warpkin_formats)
warpkin_benchmark(live_bench SOURCES live_bench.cc LIBRARIES warpkin_client warpkin_client_base)
warpkin_benchmark(postgres_bench SOURCES postgres_bench.cc
  LIBRARIES warpkin_client warpkin_formats warpkin_test_database)

# It needs neither of the programs.
add_executable(discovery_bench discovery_bench.cc)
target_link_libraries(discovery_bench PRIVATE warpkin_core)
set_target_properties(discovery_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
