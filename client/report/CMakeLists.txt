# Pictures, the report and the studies.
add_library(warpkin_report STATIC
  axis.cc
  cluster_picture.cc
  collection_report.cc
  date_ticks.cc
  discovery_pictures.cc
  discovery_report.cc
  figure.cc
  heatmap.cc
  line_chart.cc
  match_picture.cc
  page.cc
  profile_picture.cc
  recording_figures.cc
  score_figures.cc
  series_pictures.cc
  statistics.cc
  studies/ranking_study.cc
  studies/scratch_collection.cc
  studies/settings_study.cc
  studies/warping_study.cc
  trace.cc)
target_link_libraries(warpkin_report
  PUBLIC warpkin_client warpkin_client_base
  PRIVATE warpkin_formats absl::time)
