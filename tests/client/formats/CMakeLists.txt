find_package(LibArchive REQUIRED)

warpkin_test(formats_test
  SOURCES bytes/packed_test.cc cells/times_test.cc parsers/parsers_test.cc reader_test.cc
          tables/table_test.cc writers/writers_test.cc
  LIBRARIES warpkin_formats LibArchive::LibArchive)

# Built by scripts/fuzz.
add_executable(fuzz_files EXCLUDE_FROM_ALL fuzz_files.cc)
target_link_options(fuzz_files PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_files PRIVATE warpkin_formats)
