add_library(warpkin_server_db STATIC
  admin.cc
  append_token.cc
  catalog.cc
  catalog_commit.cc
  change_log.cc
  collection.cc
  compaction.cc
  compare_measures.cc
  context.cc
  distances.cc
  errors.cc expiry.cc
  filter_size.cc
  filter_text.cc
  follower.cc
  holdings.cc
  items.cc
  jobs.cc
  local_shard.cc
  local_shard_distances.cc
  local_shard_find.cc
  local_shard_items.cc
  local_shard_watch.cc
  memory_budget.cc
  next_version.cc
  recording_write.cc
  recordings.cc
  relabel.cc
  restore.cc
  scope.cc
  searcher.cc
  series_write.cc
  shared_edit.cc
  split.cc
  start_node.cc
  tie_judge.cc
  track_table.cc
  upkeep.cc
  version.cc
  view.cc
  watch.cc
  watches.cc
  write.cc)
target_link_libraries(warpkin_server_db
  PUBLIC warpkin_core warpkin_server_store absl::flat_hash_map absl::node_hash_map absl::base
  PRIVATE absl::cleanup absl::flat_hash_set absl::str_format spdlog::spdlog warpkin_server_sqlite)
