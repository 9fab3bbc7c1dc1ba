add_library(npurig_aicpu STATIC dump_service.cc services.cc)
target_link_libraries(npurig_aicpu PUBLIC npurig_device PRIVATE npurig_dump_file)
