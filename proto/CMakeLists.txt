set(out ${CMAKE_CURRENT_BINARY_DIR})

# warpkin_messages(TARGET NAMES...) adds a library of the messages in .proto files, which are named
# without their extension. It needs no gRPC.
function(warpkin_messages target)
  foreach(name IN LISTS ARGN)
    list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
    list(APPEND sources ${out}/${name}.pb.cc ${out}/${name}.pb.h)
  endforeach()
  add_custom_command(
    OUTPUT ${sources}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${protos}
    DEPENDS ${protos}
    COMMENT "Generating ${target}")
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

# warpkin_stubs(TARGET NAME MESSAGES) adds a library of the gRPC stubs for the service in one .proto
# file, on top of the library of its messages.
function(warpkin_stubs target name messages)
  set(proto ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
  add_custom_command(
    OUTPUT ${out}/${name}.grpc.pb.cc ${out}/${name}.grpc.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${out}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${proto}
    DEPENDS ${proto}
    COMMENT "Generating ${target}")
  add_library(${target} STATIC ${out}/${name}.grpc.pb.cc ${out}/${name}.grpc.pb.h)
  target_link_libraries(${target} PUBLIC ${messages} gRPC::grpc++)
  # The stubs instantiate every flavour of call, and all they do is forward to the library.
  set_source_files_properties(${out}/${name}.grpc.pb.cc PROPERTIES COMPILE_OPTIONS -O1)
endfunction()

set(api warpkin clusters common collections search evaluation recordings relabel split watch)
list(APPEND api discovery outline)
list(TRANSFORM api PREPEND warpkin/v1/)
warpkin_messages(warpkin_messages ${api})
target_sources(warpkin_messages PRIVATE transport.cc)
target_include_directories(warpkin_messages PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(warpkin_messages PUBLIC absl::statusor absl::strings absl::synchronization)
warpkin_stubs(warpkin_proto warpkin/v1/warpkin warpkin_messages)

if(NOT WARPKIN_CLIENT_ONLY)
  warpkin_messages(warpkin_cursor_messages warpkin/cursor/v1/cursor)
  target_link_libraries(warpkin_cursor_messages PUBLIC warpkin_messages)
  warpkin_messages(warpkin_node_messages warpkin/node/v1/node)
  target_link_libraries(warpkin_node_messages PUBLIC warpkin_messages)
  warpkin_messages(warpkin_health_messages grpc/health/v1/health)
endif()
