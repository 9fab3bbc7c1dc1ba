npurig_add_test(dump_file_test SOURCES dump_file_test.cc dump_folder_test.cc
                LIBRARIES npurig_format npurig_dump_file npurig_file_schemas)
npurig_add_test(prof_format_test SOURCES prof_format_test.cc LIBRARIES npurig_prof_format)
