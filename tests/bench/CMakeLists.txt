find_package(benchmark REQUIRED)

add_executable(npurig_bench  dump_bench.cc)
target_link_libraries(npurig_bench PRIVATE benchmark::benchmark_main npurig_test_support
                                           npurig_dump_file)
add_dependencies(npurig_bench npudump npurig)

target_sources(npurig_bench PRIVATE npuprof_bench.cc)
target_link_libraries(npurig_bench PRIVATE npurig_sample_profile)
add_dependencies(npurig_bench npuprof)

add_executable(npurig_abi_bench abi_bench.cc)
target_include_directories(npurig_abi_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(npurig_abi_bench PRIVATE benchmark::benchmark_main npurig::ascendcl npurig::acl_tdt_queue
                      npurig::mmpa npurig::msprofiler npurig::profapi)

target_sources(npurig_bench PRIVATE debugger_bench.cc)
target_link_libraries(npurig_bench PRIVATE npurig_debugger)

find_package(Boost REQUIRED)
add_executable(npurig_pair_bench pair.cc pair_bench.cc)
target_link_libraries(npurig_pair_bench PRIVATE npurig_core npurig_device npurig_tdt Boost::headers)

find_package(iceoryx_posh QUIET)
if(iceoryx_posh_FOUND)
  add_executable(npurig_iceoryx_bench EXCLUDE_FROM_ALL iceoryx_bench.cc pair.cc)
  target_include_directories(npurig_iceoryx_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(npurig_iceoryx_bench PRIVATE iceoryx_posh::iceoryx_posh)
endif()
