find_package(Boost REQUIRED)

add_library(npurig_device STATIC
  blocks.cc call.cc client_queues.cc events.cc findings.cc link.cc mbuf_records.cc mbufs.cc
  memory_groups.cc processes.cc queues.cc rig.cc sync_events.cc tasks.cc txn.cc)
target_link_libraries(npurig_device PUBLIC npurig_abi npurig_base PRIVATE Boost::headers)
