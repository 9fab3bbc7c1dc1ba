add_library(npurig_tensor STATIC data_type.cc difference.cc elements.cc format.cc npy_parser.cc
                                 npy_writer.cc random_fill.cc small_float.cc tensor.cc)
target_link_libraries(npurig_tensor PUBLIC npurig_base)
