add_library(npurig_format STATIC dump_folder.cc dump_layout.cc dump_overflow.cc tdt_entry.cc)
target_link_libraries(npurig_format PUBLIC npurig_tensor)

add_library(npurig_dump_file STATIC dump_file.cc)
target_link_libraries(npurig_dump_file PUBLIC npurig_tensor PRIVATE npurig_file_schemas)
add_library(npurig_step_list STATIC step_list.cc)
target_link_libraries(npurig_step_list PUBLIC npurig_base)
