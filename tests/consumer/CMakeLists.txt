# A project of a user's, which ci/run-package builds outside this repository.
cmake_minimum_required(VERSION 3.25)
project(consumer C CXX)

if(NPURIG_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(npurig GIT_REPOSITORY ${NPURIG_REPOSITORY} GIT_TAG ${NPURIG_COMMIT})
  FetchContent_MakeAvailable(npurig)
else()
  find_package(npurig REQUIRED COMPONENTS system)
endif()
find_package(GTest REQUIRED)
enable_testing()

add_executable(feed_test feed_test.cc)
target_link_libraries(feed_test npurig::gtest npurig::ascendcl npurig::acl_tdt_channel npurig::tdt
                      GTest::gtest_main)
add_test(NAME feed_test COMMAND feed_test)

npurig_add_scenarios(scenarios)
npurig_add_scenarios(beside_a_program.txtpb OPTIONS --strict PROGRAM npurig::npurig --version)
