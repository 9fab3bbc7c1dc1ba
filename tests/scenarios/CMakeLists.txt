npurig_add_test(scenarios_test SOURCES call_test.cc check_test.cc device_test.cc exec_test.cc
                false_pass_test.cc fault_test.cc lab_test.cc run_test.cc search_test.cc
                LIBRARIES npurig_abi)
add_dependencies(scenarios_test npurig npurig_test_programs feed_test)

# Some of its tests fail on purpose, so one of ours runs it.
add_executable(feed_test ../consumer/feed_test.cc)
target_link_libraries(feed_test PRIVATE npurig::gtest npurig::ascendcl npurig::acl_tdt_channel
                                        npurig::tdt GTest::gtest_main)
target_compile_options(feed_test PRIVATE -O0)
if(NPURIG_SANITIZE)
  set_source_files_properties(exec_test.cc PROPERTIES COMPILE_DEFINITIONS NPURIG_SANITIZED)
endif()
if(NPURIG_SANITIZE MATCHES address)
  set_source_files_properties(device_test.cc PROPERTIES COMPILE_DEFINITIONS NPURIG_ASAN)
endif()
