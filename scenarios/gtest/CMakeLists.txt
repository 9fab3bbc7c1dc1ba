# It needs only the standard library. Its users link GoogleTest themselves.
add_library(npurig_gtest STATIC device.cc)
target_include_directories(npurig_gtest PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(npurig_gtest INTERFACE cxx_std_17)
target_compile_definitions(npurig_gtest INTERFACE NPURIG_PROGRAM="$<TARGET_FILE:npurig::npurig>")
target_link_libraries(npurig_gtest PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(npurig_gtest npurig)
