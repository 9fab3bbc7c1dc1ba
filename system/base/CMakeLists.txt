add_library(npurig_base STATIC bytes.cc files.cc input_file.cc parallel.cc process.cc result.cc
                               scheduler.cc text.cc)
target_include_directories(npurig_base PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_features(npurig_base INTERFACE cxx_std_20)
target_link_libraries(npurig_base PUBLIC fmt::fmt tl::expected Threads::Threads)
