find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

add_subdirectory(store)

add_library(warpkin_server STATIC
  api/access.cc
  api/call.cc
  api/decode.cc
  api/describe.cc
  api/encode.cc
  api/guard.cc
  api/handlers/admin.cc
  api/handlers/append_recordings.cc
  api/handlers/append_token.cc
  api/handlers/distance.cc
  api/handlers/evaluation.cc
  api/handlers/ingest.cc
  api/handlers/read_context.cc
  api/handlers/recordings.cc
  api/handlers/search.cc
  api/handlers/series.cc
  api/handlers/tie_judge.cc
  api/handlers/write_series.cc
  api/metrics.cc
  db/catalog.cc
  db/collection.cc
  db/memory_budget.cc
  grpc/health.cc
  grpc/request_parser.cc
  grpc/service.cc
  machine.cc
  server.cc)
target_compile_definitions(warpkin_server PUBLIC WARPKIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpkin_server
  PUBLIC warpkin_core warpkin_store warpkin_proto spdlog::spdlog
  PRIVATE absl::flat_hash_map absl::str_format fmt::fmt gRPC::grpc++_reflection OpenSSL::Crypto
          prometheus-cpp::pull warpkin_health_proto)
# No code names the service's descriptor, so the linker would drop it, and reflection needs it.
target_link_options(warpkin_server INTERFACE
  LINKER:--undefined=descriptor_table_warpkin_2fv1_2fwarpkin_2eproto)

add_executable(warpkin-server flags.cc logging.cc main.cc)
target_link_libraries(warpkin-server PRIVATE warpkin_server CLI11::CLI11 nlohmann_json::nlohmann_json)
# These run once, at start.
set_source_files_properties(flags.cc logging.cc PROPERTIES COMPILE_OPTIONS -O0)
