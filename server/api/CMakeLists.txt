find_package(fmt CONFIG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(prometheus-cpp CONFIG REQUIRED)

add_library(warpkin_server_api STATIC
  access.cc
  decode.cc
  decode_filter.cc
  describe.cc
  encode.cc
  exchange.cc
  guard.cc
  handlers/admin.cc
  handlers/distance.cc
  handlers/evaluation.cc
  handlers/recordings.cc
  handlers/search.cc
  handlers/series.cc
  handlers/write.cc
  methods.cc
  metrics.cc)
target_compile_definitions(warpkin_server_api PRIVATE WARPKIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpkin_server_api
  PUBLIC warpkin_messages warpkin_server_db
  PRIVATE absl::cleanup fmt::fmt OpenSSL::Crypto prometheus-cpp::pull spdlog::spdlog)
