add_library(npurig_lab_tree STATIC install.cc symbols.cc tree.cc)
target_link_libraries(npurig_lab_tree PUBLIC npurig_device)

# With an RPATH, unlike a RUNPATH, what the real libraries need is also sought in the mirror.
function(npurig_place_in_lab library)
  target_link_options(${library} PRIVATE LINKER:--disable-new-dtags LINKER:-z,nodelete)
  set_target_properties(${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${NPURIG_LAB_DIR} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endfunction()

add_library(npurig_lab SHARED call_log.cc member.cc passage.cc)
target_link_libraries(npurig_lab PRIVATE npurig_calls npurig_device ${CMAKE_DL_LIBS})
target_link_options(npurig_lab PRIVATE LINKER:--exclude-libs,ALL)
npurig_place_in_lab(npurig_lab)
add_custom_target(npurig_lab_libraries ALL)

# Builds the lib<name>.so that goes in front of the real one. It depends on the real one under an
# alias, which a link supplies at run time, so that functions outside the table are found too.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty;\n")
function(npurig_add_pass_through name table)
  add_library(npurig_real_lib${name} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  add_library(npurig_shim_${name} SHARED shim.cc)
  target_compile_definitions(npurig_shim_${name} PRIVATE
    NPURIG_TABLE="npurig/${table}.def" NPURIG_REAL="lib${name}.so")
  target_compile_options(npurig_shim_${name} PRIVATE -O0)
  target_link_options(npurig_shim_${name} PRIVATE LINKER:--no-as-needed)
  target_include_directories(npurig_shim_${name} PRIVATE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/proto/abi/include)
  target_link_libraries(npurig_shim_${name} PRIVATE npurig_lab npurig_real_lib${name})
  set_target_properties(npurig_shim_${name} PROPERTIES OUTPUT_NAME ${name})
  npurig_place_in_lab(npurig_shim_${name})
  add_dependencies(npurig_lab_libraries npurig_shim_${name})
endfunction()

foreach(name table IN ZIP_LISTS NPURIG_DROP_INS NPURIG_DROP_IN_TABLES)
  npurig_add_pass_through(${name} ${table})
endforeach()
