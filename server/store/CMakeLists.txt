find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)

# The interface, and what every store spells alike.
add_library(warpkin_server_store STATIC checksum.cc cluster_types.cc fields.cc slots.cc)
target_link_libraries(warpkin_server_store
  PUBLIC warpkin_core_index warpkin_core_series
  PRIVATE absl::strings PkgConfig::xxhash)

add_subdirectory(sqlite)
add_subdirectory(postgres)
