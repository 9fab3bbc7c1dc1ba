# Clients as a user would write them: plain C against the vendor's headers and libraries. They carry
# no run path, so that only `npurig exec` lets them find the libraries.
add_custom_target(npurig_test_programs)
add_library(outer SHARED outer.c)
add_dependencies(npurig_test_programs outer)
foreach(name call_by_path client converter copier dumper feeder field_client profiled queuer receiver
             stress)
  add_executable(${name} ${name}.c)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE npurig::ascend_dump npurig::ascend_hal npurig::ascendcl npurig::acl_tdt_channel
                        npurig::msprofiler npurig::profapi)
  target_compile_options(${name} PRIVATE -Wpedantic)
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  # Sanitized libraries need the C++ part of the sanitizers' runtime.
  if(NPURIG_SANITIZE)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  add_dependencies(npurig_test_programs ${name})
endforeach()
