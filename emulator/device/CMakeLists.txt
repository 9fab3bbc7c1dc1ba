find_package(Boost REQUIRED)

add_library(npurig_device STATIC
  blocks.cc call.cc client_queues.cc dump_link.cc events.cc faults.cc findings.cc link.cc local_queues.cc
  mbuf_records.cc mbufs.cc memory.cc memory_groups.cc pools.cc processes.cc profile_link.cc queue_queries.cc
  queues.cc rig.cc routes.cc streams.cc subscriptions.cc sync_events.cc tasks.cc txn.cc)
target_link_libraries(npurig_device PUBLIC npurig_abi npurig_base PRIVATE Boost::headers)

find_package(nlohmann_json REQUIRED)
add_library(npurig_dump_config STATIC dump_config.cc)
target_link_libraries(npurig_dump_config
  PUBLIC npurig_step_list PRIVATE npurig_abi nlohmann_json::nlohmann_json)
