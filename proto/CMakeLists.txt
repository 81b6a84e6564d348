# warpkin_protos(TARGET SERVICE MESSAGES...) adds a library from .proto files, named without extension.
function(warpkin_protos target service)
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  foreach(name IN LISTS ARGN service)
    list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
    list(APPEND sources ${out}/${name}.pb.cc ${out}/${name}.pb.h)
  endforeach()
  list(APPEND sources ${out}/${service}.grpc.pb.cc ${out}/${service}.grpc.pb.h)
  add_custom_command(
    OUTPUT ${sources}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out} ${protos}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --grpc_out=${out}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
            ${CMAKE_CURRENT_SOURCE_DIR}/${service}.proto
    DEPENDS ${protos}
    COMMENT "Generating ${service}")
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
  target_link_libraries(${target} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
  # The stubs instantiate every flavour of call, and all they do is forward to the library.
  set_source_files_properties(${out}/${service}.grpc.pb.cc PROPERTIES COMPILE_OPTIONS -O1)
endfunction()

set(api warpkin common collections search evaluation recordings)
list(TRANSFORM api PREPEND warpkin/v1/)
warpkin_protos(warpkin_proto ${api})
target_sources(warpkin_proto PRIVATE transport.cc)
target_include_directories(warpkin_proto PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(warpkin_proto PUBLIC absl::statusor absl::strings)

if(NOT WARPKIN_CLIENT_ONLY)
  warpkin_protos(warpkin_health_proto grpc/health/v1/health)
endif()
