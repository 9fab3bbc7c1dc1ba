npurig_add_test(npudump_test SOURCES npudump_test.cc
                LIBRARIES npurig_dump_file npurig_format ${NPURIG_MD_LIBRARY})
add_dependencies(npudump_test npudump)

find_package(nlohmann_json REQUIRED)
add_library(npurig_sample_profile STATIC sample_profile.cc)
target_link_libraries(npurig_sample_profile PUBLIC npurig_prof_format)
npurig_add_test(npuprof_test SOURCES npuprof_test.cc
                LIBRARIES npurig_npuprof npurig_sample_profile nlohmann_json::nlohmann_json)
add_dependencies(npuprof_test npuprof)
