cmake_minimum_required(VERSION 3.25)
project(warpkin VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact similarity search over time series")

include(CMakeDependentOption)
string(COMPARE NOTEQUAL ${PROJECT_SOURCE_DIR} ${CMAKE_SOURCE_DIR} inside_another_project)
option(WARPKIN_CLIENT_ONLY "Build the C++ client library alone" ${inside_another_project})
option(WARPKIN_CORE_ONLY "Build the engine alone, without gRPC" OFF)
cmake_dependent_option(WARPKIN_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL}
                       "NOT WARPKIN_CLIENT_ONLY" OFF)

include(cmake/compiler.cmake)

find_package(absl CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(NOT WARPKIN_CLIENT_ONLY)
  add_subdirectory(core)
endif()
if(NOT WARPKIN_CORE_ONLY)
  include(cmake/grpc.cmake)
  add_subdirectory(proto)
  add_subdirectory(client/cpp)
  if(NOT WARPKIN_CLIENT_ONLY)
    add_subdirectory(server)
    add_subdirectory(client/cli)
    add_subdirectory(client/formats)
    add_subdirectory(client/report)
  endif()
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/install.cmake)
  endif()
endif()

if(WARPKIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
