find_package(OpenSSL REQUIRED COMPONENTS SSL)

add_library(warpkin_server_net STATIC event_loop.cc eviction.cc listening_sockets.cc)
target_compile_definitions(warpkin_server_net PRIVATE BOOST_ASIO_DISABLE_BOOST_DATE_TIME)
target_link_libraries(warpkin_server_net
  PUBLIC absl::statusor
  PRIVATE absl::cleanup Boost::headers OpenSSL::SSL warpkin_common warpkin_messages)
