find_package(SQLite3 3.37 REQUIRED)

add_library(warpkin_server_sqlite STATIC
  append_log.cc load_recordings.cc merger.cc recording_tables.cc
  commit_counter.cc connection.cc folder.cc format.cc load.cc receipts.cc
  backup.cc backup_file.cc drop_damaged.cc housekeeper.cc page_scrubber.cc removals.cc repack.cc
  reserve.cc scratch_folder.cc sqlite_store.cc transaction.cc upgrade.cc write_behind.cc)
target_link_libraries(warpkin_server_sqlite
  PUBLIC warpkin_server_store
  PRIVATE absl::cleanup absl::flat_hash_map absl::strings SQLite::SQLite3)
