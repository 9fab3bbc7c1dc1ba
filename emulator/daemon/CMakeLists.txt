add_library(npurig_daemon STATIC clients.cc daemon.cc)
target_link_libraries(npurig_daemon PUBLIC npurig_aicpu)

add_executable(npurigd main.cc)
target_link_libraries(npurigd PRIVATE npurig_daemon)
set_target_properties(npurigd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})
