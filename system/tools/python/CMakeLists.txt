find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
set(packages ${PROJECT_BINARY_DIR}/python)

Python3_add_library(npurig_python MODULE WITH_SOABI debugger_module.cc)
# Debian's static protobuf cannot go into a shared library.
find_library(NPURIG_SHARED_PROTOBUF_LITE libprotobuf-lite.so REQUIRED)
target_link_libraries(npurig_python PRIVATE
  "-Wl,--no-as-needed,${NPURIG_SHARED_PROTOBUF_LITE},--as-needed" npurig_debugger pybind11::headers)
target_compile_options(npurig_python PRIVATE -O1)
set_target_properties(npurig_python PROPERTIES OUTPUT_NAME _debugger
                      LIBRARY_OUTPUT_DIRECTORY ${packages}/npurig)
# An interpreter without the sanitizer's runtime could not load it.
if(NPURIG_SANITIZE)
  set_target_properties(npurig_python PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

foreach(file npurig/__init__.py npurig/_debugger.pyi npurig/dbg_services.py npurig/py.typed
             as_mindspore/mindspore/__init__.py as_mindspore/mindspore/offline_debug/__init__.py
             as_mindspore/mindspore/offline_debug/dbg_services.py)
  configure_file(${file} ${packages}/${file} COPYONLY)
endforeach()
file(CREATE_LINK ../npurig ${packages}/as_mindspore/npurig SYMBOLIC)
