add_library(npurig_aicpu STATIC
  dump_service.cc get_next.cc model_player.cc op_dump.cc op_statistics.cc services.cc
  stream_worker.cc workshop.cc)
target_link_libraries(npurig_aicpu
  PUBLIC npurig_device PRIVATE npurig_dump_config npurig_dump_file npurig_file_schemas
  npurig_format)
