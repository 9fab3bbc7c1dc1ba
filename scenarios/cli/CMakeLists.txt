find_package(CLI11 REQUIRED)

add_executable(npurig commands.cc main.cc)
target_link_libraries(npurig PRIVATE npurig_engine CLI11::CLI11)
set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS NPURIG_VERSION="${PROJECT_VERSION}")
set_target_properties(npurig PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})
add_dependencies(npurig npurigd npurig_cann)
