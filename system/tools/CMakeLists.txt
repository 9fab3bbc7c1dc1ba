find_package(CLI11 REQUIRED)
find_library(NPURIG_MD_LIBRARY NAMES libmd.a md REQUIRED)

add_library(npurig_npudump OBJECT batch.cc convert.cc dump_tree.cc input_file.cc inspect.cc
                                  stats.cc tensor_stream.cc)
target_link_libraries(npurig_npudump PUBLIC npurig_dump_file npurig_format npurig_statistics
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
