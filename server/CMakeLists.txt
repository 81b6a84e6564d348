find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# The layers, from the lowest up.
add_subdirectory(store)
add_subdirectory(db)
add_subdirectory(api)
add_subdirectory(console)
add_subdirectory(net)
add_subdirectory(grpc)
add_subdirectory(http)

# Puts the layers together.
add_library(warpkin_server STATIC cluster_node.cc machine.cc server.cc)
target_link_libraries(warpkin_server
  PUBLIC warpkin_core_base warpkin_messages spdlog::spdlog
  PRIVATE warpkin_server_api warpkin_server_db warpkin_server_grpc warpkin_server_http
          warpkin_server_net warpkin_server_postgres warpkin_server_sqlite)

add_executable(warpkin-server flags.cc logging.cc main.cc)
target_compile_definitions(warpkin-server PRIVATE WARPKIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpkin-server PRIVATE warpkin_core_kernel warpkin_server CLI11::CLI11)
