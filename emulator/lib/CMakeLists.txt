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
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/core.map LINKER:-z,nodelete LINKER:-z,now)
set_target_properties(npurig_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${NPURIG_CANN_DIR}/lib64
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/core.map)

add_custom_target(npurig_cann ALL)

# Builds lib<name>.so as the target npurig_<name>.
function(npurig_add_to_tree name source)
  add_library(npurig_${name} SHARED ${source})
  target_include_directories(npurig_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/proto/abi/include>)
  set_target_properties(npurig_${name} PROPERTIES OUTPUT_NAME ${name}
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${NPURIG_CANN_DIR}/lib64)
  add_dependencies(npurig_cann npurig_${name})
endfunction()

foreach(name table IN ZIP_LISTS NPURIG_DROP_INS NPURIG_DROP_IN_TABLES)
  npurig_add_to_tree(${name} exports.cc)
  target_compile_definitions(npurig_${name} PRIVATE NPURIG_TABLE="npurig/${table}.def")
  target_include_directories(npurig_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(npurig_${name} PRIVATE npurig_core)
endforeach()

foreach(name IN LISTS NPURIG_SUPPORT_LIBRARIES)
  npurig_add_to_tree(${name} support/${name}.cc)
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
