find_package(LibArchive REQUIRED)

warpkin_test(formats_test
  SOURCES formats_test.cc packed_test.cc table_test.cc times_test.cc writing_test.cc
  LIBRARIES warpkin_formats LibArchive::LibArchive)

# Needs clang, and -fsanitize=fuzzer-no-link among the flags.
add_executable(fuzz_files EXCLUDE_FROM_ALL fuzz_files.cc)
target_link_options(fuzz_files PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_files PRIVATE warpkin_formats)
