find_package(nlohmann_json REQUIRED)

npurig_add_test(debugger_test SOURCES debugger_test.cc
                LIBRARIES npurig_debugger npurig_dump_tree nlohmann_json::nlohmann_json)
add_dependencies(debugger_test npudump)
