add_library(npurig_tensor STATIC data_type.cc tensor.cc)
target_link_libraries(npurig_tensor PUBLIC npurig_base)
