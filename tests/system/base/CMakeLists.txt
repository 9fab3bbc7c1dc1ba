npurig_add_test(base_test SOURCES files_test.cc scheduler_test.cc text_test.cc)
