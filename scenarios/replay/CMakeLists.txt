find_package(nlohmann_json REQUIRED)

add_library(npurig_replay STATIC call_logs.cc record.cc recording.cc trace_diff.cc)
target_link_libraries(npurig_replay PUBLIC npurig_engine PRIVATE nlohmann_json::nlohmann_json)
target_precompile_headers(npurig_replay REUSE_FROM npurig_script)
