add_library(npurig_format STATIC dump_folder.cc dump_layout.cc dump_overflow.cc tdt_entry.cc)
target_link_libraries(npurig_format PUBLIC npurig_tensor)

add_library(npurig_dump_file STATIC dump_file.cc)
target_link_libraries(npurig_dump_file PUBLIC npurig_tensor PRIVATE npurig_file_schemas)
add_library(npurig_dump_tree STATIC dump_tree.cc)
target_link_libraries(npurig_dump_tree PUBLIC npurig_dump_file npurig_format)
add_library(npurig_step_list STATIC step_list.cc)
target_link_libraries(npurig_step_list PUBLIC npurig_base)

find_package(nlohmann_json REQUIRED)
add_library(npurig_prof_format STATIC prof_reader.cc prof_records.cc prof_slice.cc prof_text.cc
                                      prof_writer.cc)
target_link_libraries(npurig_prof_format PUBLIC npurig_base
                      PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR}
               CALL target_precompile_headers npurig_prof_format REUSE_FROM npurig_precompiled)
