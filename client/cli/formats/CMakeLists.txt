find_package(nlohmann_json CONFIG REQUIRED)
find_library(WARPKIN_LIBCSV csv REQUIRED)

# Reading, writing and generating users' files.
add_library(warpkin_formats STATIC
  cells.cc
  column_names.cc
  csv_line.cc
  generate.cc
  input.cc
  json_values.cc
  jsonl_parser.cc
  matrix_writer.cc
  npy_header.cc
  npy_parser.cc
  parser.cc
  reader.cc
  row_reader.cc
  series_writer.cc
  summary.cc
  table_header.cc
  table_layout.cc
  table_parser.cc
  table_plan.cc
  table_sample.cc
  tidy.cc
  times.cc
  ts_parser.cc)
target_link_libraries(warpkin_formats
  PUBLIC warpkin_cli_base
  PRIVATE absl::time nlohmann_json::nlohmann_json ${WARPKIN_LIBCSV})
