npurig_add_test(npudump_test SOURCES npudump_test.cc
                LIBRARIES npurig_dump_file npurig_format ${NPURIG_MD_LIBRARY})
add_dependencies(npudump_test npudump)
