add_library(npurig_tensor STATIC data_type.cc difference.cc elements.cc format.cc layout.cc
                                 npy_parser.cc npy_writer.cc random_fill.cc small_float.cc tensor.cc)
target_link_libraries(npurig_tensor PUBLIC npurig_base)

find_package(hwy REQUIRED)
add_library(npurig_statistics STATIC number_block.cc statistics.cc statistics_kernel.cc)
target_link_libraries(npurig_statistics PUBLIC npurig_tensor)
# Only Highway's headers are used.
target_include_directories(npurig_statistics SYSTEM PRIVATE
                           $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
# The compiler may then turn the formulas into vector code, and rounds them alike everywhere.
set_source_files_properties(statistics_kernel.cc PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-ffp-contract=off")
