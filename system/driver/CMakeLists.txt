add_library(npurig_driver STATIC cann.cc channel.cc mbuf.cc queue.cc)
target_link_libraries(npurig_driver PUBLIC npurig_abi npurig_format PRIVATE ${CMAKE_DL_LIBS})
