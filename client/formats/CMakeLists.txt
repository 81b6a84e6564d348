find_package(fmt CONFIG REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(WARPKIN_LIBCSV csv REQUIRED)

# Reading, writing and generating users' files.
add_library(warpkin_formats STATIC
  bytes/archive.cc
  bytes/gzip.cc
  bytes/input.cc
  bytes/unpack.cc
  cells/cells.cc
  cells/date_inference.cc
  cells/dates.cc
  cells/times.cc
  generate.cc
  labels.cc
  parser.cc
  parsers/arff_parser.cc
  parsers/declarations.cc
  parsers/json_values.cc
  parsers/jsonl_parser.cc
  parsers/line_times.cc
  parsers/npy_header.cc
  parsers/npy_parser.cc
  parsers/ts_parser.cc
  parsers/tsf_parser.cc
  reader.cc
  summary.cc
  tables/column_names.cc
  tables/name_runs.cc
  tables/point_descriptions.cc
  tables/point_groups.cc
  tables/points_parser.cc
  tables/row_reader.cc
  tables/table_header.cc
  tables/table_ids.cc
  tables/table_layout.cc
  tables/table_parser.cc
  tables/table_plan.cc
  tables/table_rows.cc
  tables/table_sample.cc
  tables/table_summary.cc
  tables/table_times.cc
  tidy.cc
  time_order.cc
  writers/csv_line.cc
  writers/matrix_writer.cc
  writers/series_writer.cc)
target_link_libraries(warpkin_formats
  PUBLIC warpkin_client_base absl::time
  PRIVATE nlohmann_json::nlohmann_json LibArchive::LibArchive ZLIB::ZLIB ${WARPKIN_LIBCSV})
