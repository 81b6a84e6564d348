add_library(warpkin_server_grpc STATIC
  health.cc listener.cc raw_service.cc request_parser.cc service.cc)
target_link_libraries(warpkin_server_grpc
  PUBLIC warpkin_server_api
  PRIVATE gRPC::grpc++ gRPC::grpc++_reflection warpkin_health_proto warpkin_messages)
# No code names the service's descriptor, so the linker would drop it, and reflection needs it.
target_link_options(warpkin_server_grpc INTERFACE
  LINKER:--undefined=descriptor_table_warpkin_2fv1_2fwarpkin_2eproto)
