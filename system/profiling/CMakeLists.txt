add_library(npurig_profiling STATIC control.cc step_collector.cc)
target_link_libraries(npurig_profiling PUBLIC npurig_driver)
