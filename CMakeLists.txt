cmake_minimum_required(VERSION 3.25)
project(npurig VERSION 0.1.0 LANGUAGES C CXX)

option(NPURIG_TESTS "Build the tests" OFF)
option(NPURIG_PYTHON "Build the Python module" OFF)
option(NPURIG_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)
option(NPURIG_WERROR "Treat warnings as errors" OFF)
set(NPURIG_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(NPURIG_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(NPURIG_CANN_DIR ${PROJECT_BINARY_DIR}/cann)
set(NPURIG_LAB_DIR ${PROJECT_BINARY_DIR}/lab)
# The vendor's libraries that reach a device, and the part of the function table that each exports.
set(NPURIG_DROP_INS ascend_hal runtime acl_rt ascendcl acl_tdt_channel acl_tdt_queue ascend_dump
                    msprofiler profapi)
list(TRANSFORM NPURIG_DROP_INS REPLACE ascendcl acl_rt OUTPUT_VARIABLE NPURIG_DROP_IN_TABLES)
# These need no device, and so no core library.
set(NPURIG_SUPPORT_LIBRARIES c_sec unified_dlog mmpa)

# Designated initializers leave out the fields that keep their defaults.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(NPURIG_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional for correct code.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(NPURIG_SANITIZE)
  # C callers may pass any number as an enum, and the ABI answers with a code.
  add_compile_options(-fsanitize=${NPURIG_SANITIZE} -fno-sanitize=enum -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NPURIG_SANITIZE})
endif()
if(NPURIG_FUZZERS)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# The static protobuf saves each start of npurig and npurigd several milliseconds.
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)

add_subdirectory(proto)
add_subdirectory(system)
add_subdirectory(emulator)
add_subdirectory(scenarios)
include(cmake/npurig_scenarios.cmake)
include(cmake/package.cmake)

# Parsing the standard library is half of the compile time of a typical file, so it is done once.
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
add_library(npurig_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(npurig_precompiled PRIVATE fmt::fmt tl::expected Threads::Threads)
target_precompile_headers(npurig_precompiled PRIVATE
  <algorithm> <array> <atomic> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex>
  <optional> <span> <string> <thread> <vector> <fmt/core.h> <tl/expected.hpp>)
foreach(library base tensor format driver tdt dump profiling device aicpu daemon core calls lab_tree)
  target_precompile_headers(npurig_${library} REUSE_FROM npurig_precompiled)
endforeach()

if(NPURIG_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NPURIG_FUZZERS)
  add_subdirectory(fuzz)
endif()
