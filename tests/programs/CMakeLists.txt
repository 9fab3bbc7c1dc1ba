# Clients as a user would write them: plain C against the vendor's headers and libraries. They carry
# no run path, so that only `npurig exec` lets them find the libraries.
add_custom_target(npurig_test_programs)
foreach(name receiver client)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ascend_hal ascendcl acl_tdt_channel)
  target_compile_options(${name} PRIVATE -Wpedantic)
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
  add_dependencies(npurig_test_programs ${name})
endforeach()
