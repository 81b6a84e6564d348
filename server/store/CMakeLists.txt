find_package(SQLite3 3.37 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)

add_library(warpkin_store STATIC
  database.cc folder.cc format.cc load.cc receipts.cc store.cc commit_counter.cc transaction.cc upgrade.cc
  write_behind.cc)
target_link_libraries(warpkin_store
  PUBLIC warpkin_core
  PRIVATE absl::cleanup absl::strings PkgConfig::xxhash SQLite::SQLite3)
