find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Everything that a test program needs, with the heavy headers precompiled once. Test code is not
# optimised, which halves its compile time.
add_library(npurig_test_support STATIC support/command.cc support/main.cc
            support/scratch_folder.cc)
set_source_files_properties(support/command.cc PROPERTIES COMPILE_DEFINITIONS
  "NPURIG_BUILD_DIR=\"${PROJECT_BINARY_DIR}\";NPURIG_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(npurig_test_support PUBLIC npurig_base GTest::gmock GTest::gtest rapidcheck)
target_compile_options(npurig_test_support PUBLIC -O0)
target_precompile_headers(npurig_test_support PRIVATE <gmock/gmock.h> <gtest/gtest.h> <rapidcheck.h>
                          <rapidcheck/state.h> <filesystem> <fmt/core.h> <tl/expected.hpp>)

# npurig_add_test(NAME SOURCES file... LIBRARIES target...)
function(npurig_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE npurig_test_support ${arg_LIBRARIES})
  # A precompiled header is only valid for code built with the same position-independence flag.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  target_precompile_headers(${name} REUSE_FROM npurig_test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(programs)
add_subdirectory(system)
add_subdirectory(emulator)
add_subdirectory(scenarios)
if(NPURIG_SANITIZE)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
else()
  add_subdirectory(bench)
endif()

if(NOT NPURIG_SANITIZE)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME Docs.Examples
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/examples_test.py
                   ${PROJECT_BINARY_DIR})
endif()
