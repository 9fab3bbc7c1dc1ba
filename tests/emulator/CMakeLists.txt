npurig_add_test(device_test
  SOURCES device/crash_test.cc device/machine.cc device/model_test.cc
  LIBRARIES npurig_device)

npurig_add_test(lib_test
  SOURCES lib/acl_test.cc lib/coverage_test.cc lib/diagnosis_test.cc lib/dump_test.cc lib/fixture.cc lib/hal_test.cc
          lib/profiling_test.cc lib/queue_test.cc lib/stream_test.cc lib/support_test.cc lib/tree_test.cc
  LIBRARIES npurig_engine npurig_core npurig::ascend_hal npurig::runtime npurig::ascendcl npurig::acl_tdt_channel npurig::acl_tdt_queue
            npurig::ascend_dump npurig::c_sec npurig::mmpa npurig::msprofiler npurig::profapi npurig_prof_format )
add_dependencies(lib_test npurig)
