find_package(CLI11 REQUIRED)

add_library(npurig_commands STATIC console.cc live_commands.cc options.cc replay_commands.cc
                                   run_commands.cc search_commands.cc)
target_link_libraries(npurig_commands PUBLIC npurig_replay npurig_search)
target_precompile_headers(npurig_commands REUSE_FROM npurig_script)

add_executable(npurig main.cc)
target_link_libraries(npurig PRIVATE npurig_commands CLI11::CLI11)
target_compile_definitions(npurig PRIVATE NPURIG_VERSION="${PROJECT_VERSION}")
target_compile_options(npurig PRIVATE -O1)
# Otherwise each process that it forks would look up the same symbols again.
target_link_options(npurig PRIVATE LINKER:-z,now)
set_target_properties(npurig PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})
add_dependencies(npurig npurigd npurig_cann npurig_lab_libraries)
