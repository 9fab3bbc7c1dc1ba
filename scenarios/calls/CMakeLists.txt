add_library(npurig_calls STATIC parameters.cc signatures.cc struct_fields.cc)
target_link_libraries(npurig_calls PUBLIC npurig_driver)
