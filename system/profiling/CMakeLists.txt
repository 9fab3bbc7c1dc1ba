add_library(npurig_profiling STATIC cann_reporter.cc command.cc control.cc element_names.cc model_report.cc
                                    reporter.cc state.cc step_collector.cc)
target_link_libraries(npurig_profiling PUBLIC npurig_driver)
