find_package(nlohmann_json REQUIRED)
npurig_add_test(debugger_test
  SOURCES commands_test.cc conditions_test.cc debugger_test.cc defects_test.cc dump_fixture.cc
  LIBRARIES npurig_debugger npurig_dump_tree nlohmann_json::nlohmann_json)
add_dependencies(debugger_test npudump)

if(NPURIG_PYTHON AND NOT NPURIG_SANITIZE)
  add_test(NAME Python.DbgServices
           COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/dbg_services_test.py)
  set_tests_properties(Python.DbgServices PROPERTIES
                       ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python/as_mindspore)
endif()
