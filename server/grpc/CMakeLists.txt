find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_library(warpkin_server_grpc STATIC
  backlog.cc
  certificate.cc
  connections.cc
  health.cc
  listener.cc
  node_channel.cc
  node_tls.cc
  raw_service.cc
  reflection.cc
  request_parser.cc
  service.cc
  subscription_service.cc)
target_link_libraries(warpkin_server_grpc
  PUBLIC warpkin_server_api
  PRIVATE absl::cleanup gRPC::grpc++ gRPC::grpc++_reflection OpenSSL::Crypto spdlog::spdlog
          warpkin_health_messages warpkin_messages warpkin_server_net)
# No code names the service's descriptor, so the linker would drop it, and reflection needs it.
target_link_options(warpkin_server_grpc INTERFACE
  LINKER:--undefined=descriptor_table_warpkin_2fv1_2fwarpkin_2eproto)
