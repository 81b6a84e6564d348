find_package(GTest CONFIG REQUIRED)

# warpkin_test(NAME SOURCES file... LIBRARIES target...) adds one GoogleTest program to ctest.
function(warpkin_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  # Test bodies gain nothing from optimisation, and compile several times faster without it.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_subdirectory(core)
if(NOT WARPKIN_CORE_ONLY)
  add_subdirectory(bench)
  add_subdirectory(client/base)
  add_subdirectory(client/cli)
  add_subdirectory(client/formats)
  add_subdirectory(client/report)
  add_subdirectory(e2e)
  add_subdirectory(package)
  add_subdirectory(server)
endif()
# Last, since it changes every program.
add_subdirectory(sanitizers)
