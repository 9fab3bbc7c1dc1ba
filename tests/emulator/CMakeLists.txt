npurig_add_test(device_test
  SOURCES device/crash_test.cc device/machine.cc device/model_test.cc
  LIBRARIES npurig_device)

npurig_add_test(lib_test
  SOURCES lib/acl_test.cc lib/coverage_test.cc lib/diagnosis_test.cc lib/dump_test.cc lib/fixture.cc lib/hal_test.cc
          lib/profiling_test.cc lib/queue_test.cc lib/stream_test.cc lib/support_test.cc lib/tree_test.cc
  LIBRARIES npurig_engine npurig_core ascend_hal runtime ascendcl acl_tdt_channel acl_tdt_queue
            ascend_dump c_sec mmpa msprofiler profapi npurig_prof_format )
add_dependencies(lib_test npurig)
