add_library(warpkin_server_net STATIC listening_sockets.cc page_server.cc)
target_link_libraries(warpkin_server_net
  PUBLIC absl::statusor
  PRIVATE absl::cleanup warpkin_common warpkin_messages)
