add_library(warpkin_client STATIC
  src/collections.cc
  src/connection.cc
  src/convert.cc
  src/evaluation.cc
  src/recordings.cc
  src/search.cc
  src/text.cc)
add_library(warpkin::client ALIAS warpkin_client)
target_include_directories(warpkin_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(warpkin_client PUBLIC cxx_std_20)
target_link_libraries(warpkin_client PUBLIC absl::statusor PRIVATE warpkin_proto Threads::Threads)
