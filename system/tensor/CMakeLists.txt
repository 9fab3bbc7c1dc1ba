add_library(npurig_tensor STATIC data_type.cc difference.cc elements.cc format.cc layout.cc
                                 npy_parser.cc npy_writer.cc random_fill.cc small_float.cc tensor.cc)
target_link_libraries(npurig_tensor PUBLIC npurig_base)

find_package(hwy REQUIRED)
add_library(npurig_statistics STATIC statistics.cc statistics_kernel.cc)
target_link_libraries(npurig_statistics PUBLIC npurig_tensor PRIVATE hwy::hwy)
