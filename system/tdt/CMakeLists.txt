add_library(npurig_tdt STATIC assembler.cc channel_handler.cc item_builder.cc print_file.cc
                              print_stream.cc receiver.cc report.cc summary.cc tensor_dump.cc
                              tensor_text.cc)
target_link_libraries(npurig_tdt PUBLIC npurig_driver npurig_step_list PRIVATE npurig_file_schemas)
