# A project of its own that uses the client: the installed one, or that of a git repository.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(WARPKIN_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(warpkin GIT_REPOSITORY ${WARPKIN_REPOSITORY} GIT_TAG ${WARPKIN_COMMIT})
  FetchContent_MakeAvailable(warpkin)
else()
  find_package(warpkin 0.2 REQUIRED)
endif()

add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE warpkin::client)
