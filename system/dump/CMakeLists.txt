add_library(npurig_dump STATIC device_dumper.cc dumper.cc function_dump.cc host_dumper.cc options.cc)
target_link_libraries(npurig_dump PUBLIC npurig_driver npurig_step_list PRIVATE npurig_dump_file)
