find_package(fmt CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(WARPKIN_LIBCSV csv REQUIRED)

# Reading, writing and generating users' files.
add_library(warpkin_formats STATIC
  archive.cc
  arff_parser.cc
  cells.cc
  column_names.cc
  csv_line.cc
  date_survey.cc
  dates.cc
  declarations.cc
  generate.cc
  gzip.cc
  input.cc
  json_values.cc
  jsonl_parser.cc
  line_times.cc
  matrix_writer.cc
  name_runs.cc
  npy_header.cc
  npy_parser.cc
  parser.cc
  point_descriptions.cc
  point_groups.cc
  points_parser.cc
  reader.cc
  row_reader.cc
  series_writer.cc
  summary.cc
  table_header.cc
  table_ids.cc
  table_layout.cc
  table_parser.cc
  table_plan.cc
  table_rows.cc
  table_sample.cc
  table_summary.cc
  table_times.cc
  tidy.cc
  time_order.cc
  times.cc
  ts_parser.cc
  tsf_parser.cc
  unpack.cc)
target_link_libraries(warpkin_formats
  PUBLIC warpkin_cli_base absl::time
  PRIVATE nlohmann_json::nlohmann_json LibArchive::LibArchive ZLIB::ZLIB ${WARPKIN_LIBCSV})
