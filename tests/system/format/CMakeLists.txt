npurig_add_test(dump_file_test SOURCES dump_file_test.cc
                LIBRARIES npurig_dump_file npurig_file_schemas)
