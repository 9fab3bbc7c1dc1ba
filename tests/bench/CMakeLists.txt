find_package(benchmark REQUIRED)

add_executable(npurig_bench command_bench.cc dump_bench.cc)
target_link_libraries(npurig_bench PRIVATE benchmark::benchmark_main npurig_test_support
                                           npurig_dump_file)
add_dependencies(npurig_bench npudump npurig)

target_sources(npurig_bench PRIVATE npuprof_bench.cc)
target_link_libraries(npurig_bench PRIVATE npurig_sample_profile)
add_dependencies(npurig_bench npuprof)

add_executable(npurig_abi_bench abi_bench.cc)
target_link_libraries(npurig_abi_bench PRIVATE benchmark::benchmark_main npurig::ascendcl npurig::acl_tdt_queue
                      npurig::mmpa npurig::msprofiler npurig::profapi)

target_sources(npurig_bench PRIVATE debugger_bench.cc)
target_link_libraries(npurig_bench PRIVATE npurig_debugger)
