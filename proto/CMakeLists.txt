# Includes are written from the top of the repository, and vendor headers by their vendor path.
add_library(npurig_abi STATIC abi/functions.cc abi/layout_assertions.cc)
target_include_directories(npurig_abi PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/abi/include>)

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
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
  target_compile_options(${target} PRIVATE -w)
  target_link_libraries(${target} PUBLIC ${runtime})
endfunction()

npurig_add_schema(npurig_file_schemas protobuf::libprotobuf-lite device_script dump_data print)

# Scenarios name result codes as the headers do, so that enum is made from the same tables.
set(code_tables abi/include/npurig/acl_codes.def abi/include/npurig/driver_codes.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${code_tables})
set(code_values "")
foreach(table IN LISTS code_tables)
  file(STRINGS ${table} rows REGEX "^NPURIG_CODE")
  foreach(row IN LISTS rows)
    string(REGEX REPLACE "NPURIG_CODE\\((.*), (.*)\\)" "  \\1 = \\2;\n" value "${row}")
    string(APPEND code_values "${value}")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT codes.proto CONTENT [[
syntax = "proto3";

package npurig.scenario;

// The result codes of all layers. Any other number is allowed too.
enum Code {
  option allow_alias = true;
${code_values}}
]])

npurig_add_schema(npurig_scenario_schema protobuf::libprotobuf codes scenario)
