find_package(nlohmann_json REQUIRED)

# It is never unloaded, since threads and fork call back into it.
add_library(npurig_core SHARED
  acl_devices.cc acl_start.cc client.cc hal_events.cc hal_groups.cc hal_mbufs.cc hal_process.cc
  hal_queues.cc handle_table.cc layers.cc rt_devices.cc rt_profiling.cc rt_queues.cc tdt_channels.cc
  tdt_items.cc)
target_link_libraries(npurig_core PRIVATE npurig_device npurig_format nlohmann_json::nlohmann_json)
target_link_options(npurig_core PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core.map LINKER:-z,nodelete)
set_target_properties(npurig_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${NPURIG_CANN_DIR}/lib64
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/core.map)

add_custom_target(npurig_cann ALL)

# Builds lib<name>.so, which exports the functions of include/npurig/<table>.def.
function(npurig_add_drop_in name table)
  add_library(${name} SHARED exports.cc)
  target_compile_definitions(${name} PRIVATE NPURIG_TABLE="npurig/${table}.def")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/proto/abi/include)
  target_link_libraries(${name} PRIVATE npurig_core)
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${NPURIG_CANN_DIR}/lib64)
  add_dependencies(npurig_cann ${name})
endfunction()

npurig_add_drop_in(ascend_hal ascend_hal)
npurig_add_drop_in(runtime runtime)
npurig_add_drop_in(acl_rt acl_rt)
npurig_add_drop_in(ascendcl acl_rt)
npurig_add_drop_in(acl_tdt_channel acl_tdt_channel)

set(include_dir ${PROJECT_SOURCE_DIR}/proto/abi/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${include_dir} ${include_dir}/*)
foreach(header IN LISTS headers)
  configure_file(${include_dir}/${header} ${NPURIG_CANN_DIR}/include/${header} COPYONLY)
endforeach()
configure_file(set_env.sh ${NPURIG_CANN_DIR}/set_env.sh COPYONLY)
file(MAKE_DIRECTORY ${NPURIG_CANN_DIR}/bin ${NPURIG_CANN_DIR}/opp)
file(CREATE_LINK ../set_env.sh ${NPURIG_CANN_DIR}/bin/setenv.bash SYMBOLIC)
