pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)

add_library(warpkin_server_postgres STATIC
  address.cc changes.cc connection.cc heads.cc locked_collection.cc locked_recordings.cc nodes.cc
  pieces.cc pool.cc postgres_store.cc purge.cc rows.cc schema.cc transaction.cc wire.cc)
target_link_libraries(warpkin_server_postgres
  PUBLIC warpkin_server_store
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::str_format absl::strings PkgConfig::libpq
          warpkin_server_sqlite)
