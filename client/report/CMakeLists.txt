# Pictures, the report and the studies.
add_library(warpkin_report STATIC
  axis.cc
  collection_report.cc
  figure.cc
  heatmap.cc
  line_chart.cc
  match_picture.cc
  page.cc
  ranking_study.cc
  scratch_collection.cc
  series_pictures.cc
  statistics.cc
  survey.cc
  trace.cc
  warping_study.cc)
target_link_libraries(warpkin_report
  PUBLIC warpkin_client warpkin_client_base
  PRIVATE warpkin_formats)
