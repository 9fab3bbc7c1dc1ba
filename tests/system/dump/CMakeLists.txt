npurig_add_test(dump_test SOURCES dumper_test.cc
                LIBRARIES npurig_dump npurig_dump_file npurig_file_schemas)
