# What other builds see, whether they fetch the source or find an install, and the packages.
include(CMakePackageConfigHelpers)

# The programs find each other and the libraries from their own place, so the tree can be moved.
set(home lib/npurig)
set(config_dir lib/cmake/npurig)
set(programs npurig npudump npuprof)
set(stand_ins ${NPURIG_DROP_INS} ${NPURIG_SUPPORT_LIBRARIES})
set(system_libraries abi base debugger driver dump dump_file dump_tree file_schemas format
                     prof_format profiling statistics step_list tdt tensor)

foreach(name IN LISTS programs)
  add_executable(npurig::${name} ALIAS ${name})
endforeach()
foreach(name IN LISTS stand_ins system_libraries ITEMS gtest core)
  add_library(npurig::${name} ALIAS npurig_${name})
  set_target_properties(npurig_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

list(TRANSFORM stand_ins PREPEND npurig_)
list(TRANSFORM system_libraries PREPEND npurig_)
list(TRANSFORM NPURIG_DROP_INS PREPEND npurig_shim_ OUTPUT_VARIABLE shims)
set_target_properties(${stand_ins} PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(npurig PROPERTIES INSTALL_RPATH $ORIGIN/../cann/lib64)

install(TARGETS ${programs} npurigd EXPORT npurig_rig DESTINATION ${home}/bin)
install(TARGETS ${stand_ins} npurig_core EXPORT npurig_rig DESTINATION ${home}/cann/lib64
        INCLUDES DESTINATION ${home}/cann/include)
install(DIRECTORY ${NPURIG_CANN_DIR} DESTINATION ${home} PATTERN lib64 EXCLUDE)
install(TARGETS npurig_lab ${shims} DESTINATION ${home}/lab)
install(TARGETS npurig_gtest EXPORT npurig_rig DESTINATION ${home}/lib
        INCLUDES DESTINATION ${home}/gtest)
install(DIRECTORY scenarios/gtest/include/ DESTINATION ${home}/gtest)
install(TARGETS ${system_libraries} EXPORT npurig_system DESTINATION ${home}/lib
        INCLUDES DESTINATION ${home}/include ${home}/cann/include)
install(DIRECTORY system proto DESTINATION ${home}/include FILES_MATCHING PATTERN *.h PATTERN *.def
        PATTERN tools EXCLUDE PATTERN include EXCLUDE)
if(NPURIG_PYTHON)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python DESTINATION ${home} PATTERN __pycache__ EXCLUDE)
endif()
install(FILES proto/scenario.proto ${PROJECT_BINARY_DIR}/proto/codes.proto
        DESTINATION share/npurig/proto)
install(DIRECTORY scenarios/suite scenarios/clients DESTINATION share/npurig)
install(DIRECTORY docs DESTINATION share/doc/npurig)
install(FILES README.md DESTINATION share/doc/npurig)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(name IN LISTS programs)
  file(CREATE_LINK ../${home}/bin/${name} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION bin)

write_basic_package_version_file(npurig-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT npurig_rig NAMESPACE npurig:: DESTINATION ${config_dir})
install(EXPORT npurig_system NAMESPACE npurig:: DESTINATION ${config_dir})
install(FILES cmake/npurig-config.cmake cmake/npurig_scenarios.cmake
              ${PROJECT_BINARY_DIR}/npurig-config-version.cmake DESTINATION ${config_dir})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tests software for Ascend NPUs on an emulated device")
set(CPACK_PACKAGE_DESCRIPTION "An emulator with the vendor's C ABI, scenario files and dump tools.")
set(CPACK_PACKAGE_CONTACT "The npurig developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/scenarios/lab)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libexpected-dev, libfmt-dev, libprotobuf-dev")
include(CPack)
