# Headers that the engine, the server and the clients all need.
add_library(warpkin_common INTERFACE)
target_include_directories(warpkin_common INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(warpkin_common INTERFACE absl::statusor)
