# The client's value types, such as Series and Settings. They need no gRPC.
add_library(warpkin_client_types INTERFACE)
target_include_directories(warpkin_client_types INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_link_libraries(warpkin_client_types INTERFACE absl::statusor)

add_library(warpkin_client STATIC
  src/appends.cc
  src/clusters.cc
  src/collections.cc
  src/connection.cc
  src/convert.cc
  src/convert_recordings.cc
  src/discovery.cc
  src/evaluation.cc
  src/pieces.cc
  src/recordings.cc
  src/relabel.cc
  src/search.cc
  src/settings.cc
  src/split.cc
  src/text.cc
  src/watch.cc)
add_library(warpkin::client ALIAS warpkin_client)
target_compile_features(warpkin_client PUBLIC cxx_std_20)
# The two targets that are only headers are not installed.
target_link_libraries(warpkin_client
  PUBLIC $<BUILD_INTERFACE:warpkin_client_types> absl::statusor
  PRIVATE $<BUILD_INTERFACE:warpkin_common> warpkin_proto Threads::Threads)
