add_library(npurig_debugger STATIC catalog.cc check.cc debugger.cc difference.cc history.cc
  inventory.cc measure.cc names.cc search.cc survey.cc tensor_file.cc watchpoint.cc)
target_link_libraries(npurig_debugger PUBLIC npurig_statistics PRIVATE npurig_dump_tree)
# The precompiled header is declared at the end of the top folder.
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
               CALL target_precompile_headers npurig_debugger REUSE_FROM npurig_precompiled)
