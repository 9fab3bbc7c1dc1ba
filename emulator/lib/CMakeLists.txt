# It is never unloaded, since threads and fork call back into it.
add_library(npurig_core SHARED
  acl_devices.cc acl_facts.cc acl_memory.cc acl_start.cc acl_streams.cc client.cc hal_events.cc
  hal_groups.cc hal_mbufs.cc hal_process.cc hal_queue_events.cc hal_queue_queries.cc hal_queues.cc
  handle_table.cc layers.cc prof_control.cc prof_reports.cc prof_stamps.cc prof_subscriptions.cc
  profiler.cc recorder.cc rt_devices.cc rt_mbufs.cc rt_memory.cc rt_profiling.cc rt_queues.cc
  rt_streams.cc tdt_buffers.cc tdt_channels.cc tdt_items.cc tdt_queues.cc tdt_routes.cc)
target_link_libraries(npurig_core PRIVATE npurig_device npurig_dump_config npurig_format
                      npurig_prof_format)
target_link_options(npurig_core PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core.map LINKER:-z,nodelete)
set_target_properties(npurig_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${NPURIG_CANN_DIR}/lib64
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/core.map)

add_custom_target(npurig_cann ALL)

function(npurig_place_in_tree library)
  target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/proto/abi/include)
  set_target_properties(${library} PROPERTIES
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${NPURIG_CANN_DIR}/lib64)
  add_dependencies(npurig_cann ${library})
endfunction()

# Builds lib<name>.so, which exports the functions of include/npurig/<table>.def.
function(npurig_add_drop_in name table)
  add_library(${name} SHARED exports.cc)
  target_compile_definitions(${name} PRIVATE NPURIG_TABLE="npurig/${table}.def")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE npurig_core)
  npurig_place_in_tree(${name})
endfunction()

npurig_add_drop_in(ascend_hal ascend_hal)
npurig_add_drop_in(runtime runtime)
npurig_add_drop_in(acl_rt acl_rt)
npurig_add_drop_in(ascendcl acl_rt)
npurig_add_drop_in(acl_tdt_channel acl_tdt_channel)
npurig_add_drop_in(acl_tdt_queue acl_tdt_queue)
npurig_add_drop_in(ascend_dump ascend_dump)
npurig_add_drop_in(msprofiler msprofiler)
npurig_add_drop_in(profapi profapi)

# These need no device, and so no core library.
foreach(name c_sec unified_dlog mmpa)
  add_library(${name} SHARED support/${name}.cc)
  npurig_place_in_tree(${name})
endforeach()

set(include_dir ${PROJECT_SOURCE_DIR}/proto/abi/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${include_dir} ${include_dir}/*)
foreach(header IN LISTS headers)
  configure_file(${include_dir}/${header} ${NPURIG_CANN_DIR}/include/${header} COPYONLY)
endforeach()
configure_file(set_env.sh ${NPURIG_CANN_DIR}/set_env.sh COPYONLY)
file(MAKE_DIRECTORY ${NPURIG_CANN_DIR}/bin ${NPURIG_CANN_DIR}/opp)
file(CREATE_LINK ../set_env.sh ${NPURIG_CANN_DIR}/bin/setenv.bash SYMBOLIC)
file(CREATE_LINK include ${NPURIG_CANN_DIR}/pkg_inc SYMBOLIC)
