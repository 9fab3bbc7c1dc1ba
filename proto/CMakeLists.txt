# Includes are written from the top of the repository, and vendor headers by their vendor path.
add_library(npurig_abi STATIC abi/functions.cc abi/layout_assertions.cc)
target_include_directories(npurig_abi PUBLIC ${PROJECT_SOURCE_DIR} abi/include)

# Compiles proto/NAME.proto, for each name, into one library. The file may be a generated one.
function(npurig_add_schema target runtime)
  set(sources)
  foreach(name IN LISTS ARGN)
    set(schema ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
    if(NOT EXISTS ${schema})
      set(schema ${CMAKE_CURRENT_BINARY_DIR}/${name}.proto)
    endif()
    add_custom_command(
      OUTPUT ${name}.pb.cc ${name}.pb.h
      COMMAND protobuf::protoc -I ${PROJECT_BINARY_DIR} -I ${PROJECT_SOURCE_DIR}
              --cpp_out ${PROJECT_BINARY_DIR} ${schema}
      DEPENDS ${schema})
    list(APPEND sources ${name}.pb.cc)
  endforeach()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
  target_compile_options(${target} PRIVATE -w)
  target_link_libraries(${target} PUBLIC ${runtime})
endfunction()

npurig_add_schema(npurig_file_schemas protobuf::libprotobuf-lite dump_data print)
