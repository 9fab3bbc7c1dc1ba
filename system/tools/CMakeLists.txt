find_package(CLI11 REQUIRED)
find_library(NPURIG_MD_LIBRARY NAMES libmd.a md REQUIRED)

file(READ tensor_page.html page)
file(CONFIGURE OUTPUT tensor_page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tensor_page.html)
add_library(npurig_npudump OBJECT batch.cc compare.cc convert.cc inspect.cc stats.cc
                                  tensor_report.cc tensor_stream.cc watch.cc)
set_source_files_properties(tensor_report.cc PROPERTIES
                            INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(npurig_npudump PUBLIC npurig_debugger npurig_dump_tree npurig_step_list
                                            ${NPURIG_MD_LIBRARY})
# The precompiled header is declared at the end of the top folder.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
               CALL target_precompile_headers npurig_npudump REUSE_FROM npurig_precompiled)

add_executable(npudump npudump.cc)
target_link_libraries(npudump PRIVATE npurig_npudump CLI11::CLI11)
target_compile_definitions(npudump PRIVATE NPURIG_VERSION="${PROJECT_VERSION}")
# It only parses arguments, and CLI11 takes twice as long to compile with optimisation.
target_compile_options(npudump PRIVATE -O0)
set_target_properties(npudump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})

add_library(npurig_npuprof STATIC npuprof_calls.cc npuprof_command.cc npuprof_export.cc
                                  npuprof_ops.cc npuprof_output.cc npuprof_stamps.cc
                                  npuprof_steps.cc npuprof_tasks.cc)
target_link_libraries(npurig_npuprof PUBLIC npurig_prof_format PRIVATE npurig_tensor)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
               CALL target_precompile_headers npurig_npuprof REUSE_FROM npurig_precompiled)

add_executable(npuprof npuprof.cc)
target_link_libraries(npuprof PRIVATE npurig_npuprof CLI11::CLI11)
target_compile_definitions(npuprof PRIVATE NPURIG_VERSION="${PROJECT_VERSION}")
target_compile_options(npuprof PRIVATE -O0)
set_target_properties(npuprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})

if(NPURIG_PYTHON)
  add_subdirectory(python)
endif()
