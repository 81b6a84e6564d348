# The descriptors in the program lack the protos' comments, so /openapi.json has a copy of its own.
set(protos ${PROJECT_SOURCE_DIR}/proto)
file(GLOB api CONFIGURE_DEPENDS ${protos}/warpkin/v1/*.proto)
add_custom_command(
  OUTPUT descriptors.cc
  COMMAND protobuf::protoc -I ${protos} --include_imports --include_source_info
          --descriptor_set_out=descriptors.bin ${protos}/warpkin/v1/warpkin.proto
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed-descriptors.cmake
  DEPENDS ${api} embed-descriptors.cmake
  COMMENT "Embedding the API's descriptors")

add_library(warpkin_server_http STATIC
  api_call.cc
  api_calls.cc
  connection.cc
  json_reader.cc
  json_writer.cc
  listener.cc
  openapi.cc
  reply.cc
  site_check.cc
  workers.cc
  ${CMAKE_CURRENT_BINARY_DIR}/descriptors.cc)
target_compile_definitions(warpkin_server_http PRIVATE WARPKIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpkin_server_http
  PUBLIC warpkin_server_api
  PRIVATE absl::cord Boost::headers nlohmann_json::nlohmann_json warpkin_server_console
          warpkin_server_net)
