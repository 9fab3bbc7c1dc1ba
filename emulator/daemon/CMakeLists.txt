add_executable(npurigd clients.cc main.cc)
target_link_libraries(npurigd PRIVATE npurig_aicpu)
set_target_properties(npurigd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})
