add_library(npurig_base STATIC bytes.cc files.cc input_file.cc process.cc result.cc scheduler.cc
                               text.cc)
target_include_directories(npurig_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(npurig_base PUBLIC fmt::fmt tl::expected Threads::Threads)
