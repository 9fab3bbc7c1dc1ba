add_library(npurig_format STATIC tdt_entry.cc)
target_link_libraries(npurig_format PUBLIC npurig_tensor)
