find_package(fmt CONFIG REQUIRED)

# What the CLI and the libraries for files and pictures share: text, numbers, JSON and output files.
add_library(warpkin_client_base STATIC
  describe.cc
  json.cc
  numbers.cc
  output_file.cc
  text.cc
  values.cc)
target_link_libraries(warpkin_client_base
  PUBLIC warpkin_client_types warpkin_common absl::strings fmt::fmt)
