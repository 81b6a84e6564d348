find_package(CLI11 CONFIG REQUIRED)

# Flags, the terminal and text: everything that needs no server.
add_library(warpkin_cli_base STATIC
  console.cc
  flags.cc
  render/chart.cc
  render/confusion.cc
  render/path.cc
  render/replies.cc
  render/table.cc
  render/totals.cc
  render/written.cc
  shared_flags.cc)
target_link_libraries(warpkin_cli_base PUBLIC warpkin_client_base absl::synchronization)

add_executable(warpkin
  appender.cc
  arguments.cc
  commands.cc
  commands/anomalies.cc
  commands/backup.cc
  commands/classify.cc
  commands/cluster.cc
  commands/create.cc
  commands/delete.cc
  commands/distance.cc
  commands/drop.cc
  commands/evaluate.cc
  commands/export.cc
  commands/find.cc
  commands/generate.cc
  commands/get.cc
  commands/graph.cc
  commands/import.cc
  commands/info.cc
  commands/list.cc
  commands/matrix.cc
  commands/measures.cc
  commands/motifs.cc
  commands/profile.cc
  commands/relabel.cc
  commands/report.cc
  commands/restore.cc
  commands/search.cc
  commands/split.cc
  commands/status.cc
  commands/study.cc
  commands/sweep.cc
  commands/trim.cc
  commands/tune.cc
  commands/update.cc
  commands/watch.cc
  context.cc
  destination.cc
  discoveries.cc
  file_flags.cc
  main.cc
  neighbor_table.cc
  patterns.cc
  profile_summary.cc
  queries.cc
  retention_flags.cc
  time_flags.cc
  watch_keeper.cc)
set_source_files_properties(arguments.cc PROPERTIES
  COMPILE_DEFINITIONS WARPKIN_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpkin
  PRIVATE warpkin_cli_base warpkin_client warpkin_proto warpkin_formats warpkin_report CLI11::CLI11)
