find_package(rapidcheck REQUIRED)

add_library(npurig_plans STATIC debugger_theme.cc draft.cc dump_themes.cc generate.cc
                                profiling_themes.cc queue_themes.cc tdt_themes.cc)
target_link_libraries(npurig_plans PUBLIC npurig_base PRIVATE rapidcheck)
# These only put text together, and would take longer to optimise than they ever run.
target_compile_options(npurig_plans PRIVATE -O0)
set_source_files_properties(generate.cc PROPERTIES COMPILE_OPTIONS -O1)

add_library(npurig_search STATIC edits.cc explore.cc shrink.cc sweep.cc trial.cc)
target_link_libraries(npurig_search PUBLIC npurig_engine npurig_plans)
target_precompile_headers(npurig_search REUSE_FROM npurig_script)
