npurig_add_test(scenarios_test SOURCES call_test.cc check_test.cc device_test.cc exec_test.cc run_test.cc
                LIBRARIES npurig_abi)
add_dependencies(scenarios_test npurig npurig_test_programs)
if(NPURIG_SANITIZE)
  set_source_files_properties(exec_test.cc PROPERTIES COMPILE_DEFINITIONS NPURIG_SANITIZED)
endif()
if(NPURIG_SANITIZE MATCHES address)
  set_source_files_properties(device_test.cc PROPERTIES COMPILE_DEFINITIONS NPURIG_ASAN)
endif()
