find_package(fmt CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(prometheus-cpp CONFIG REQUIRED)

add_library(warpkin_server_api STATIC
  access.cc
  decode.cc
  decode_filter.cc
  decode_recordings.cc
  describe.cc
  encode.cc
  exchange.cc
  feed.cc
  guard.cc
  handlers/admin.cc
  handlers/clusters.cc
  handlers/discovery.cc
  handlers/distance.cc
  handlers/evaluation.cc
  handlers/outline.cc
  handlers/recordings.cc
  handlers/relabel.cc
  handlers/restore.cc
  handlers/search.cc
  handlers/series.cc
  handlers/split.cc
  handlers/watch.cc
  handlers/write.cc
  holders.cc
  idle_memory.cc
  key_file.cc
  limited_log.cc
  methods.cc
  metrics.cc
  node/ask.cc
  node/node_call.cc
  node/questions.cc
  node/remote_peers.cc
  node/results.cc
  node/watch_wire.cc
  open_call.cc
  open_calls.cc
  watch_cursor.cc
  watch_stream.cc)
target_compile_definitions(warpkin_server_api PRIVATE WARPKIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpkin_server_api
  PUBLIC absl::flat_hash_map warpkin_messages warpkin_node_messages warpkin_server_db
  PRIVATE absl::cleanup fmt::fmt OpenSSL::Crypto prometheus-cpp::core spdlog::spdlog
          warpkin_cursor_messages)
