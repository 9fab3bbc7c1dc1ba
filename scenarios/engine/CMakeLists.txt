find_package(nlohmann_json REQUIRED)

# Reading and validating scenarios, apart from running them.
add_library(npurig_script STATIC script.cc source.cc tensors.cc validate.cc)
target_link_libraries(npurig_script PUBLIC npurig_scenario_schema npurig_device npurig_tdt)
target_precompile_headers(npurig_script PRIVATE <proto/scenario.pb.h> <google/protobuf/text_format.h>
                          <chrono> <deque> <filesystem> <optional> <span> <thread> <fmt/core.h>
                          <tl/expected.hpp>)

add_library(npurig_engine STATIC
  actor.cc batch.cc board.cc checks.cc children.cc diagnosis.cc dump_steps.cc machine.cc perform.cc
  profiling_steps.cc program.cc report.cc report_json.cc rig_scheduler.cc run.cc tdt_device_steps.cc
  tdt_host_steps.cc)
target_link_libraries(npurig_engine
  PUBLIC npurig_script npurig_driver
  PRIVATE npurig_core npurig_dump npurig_dump_file npurig_profiling nlohmann_json::nlohmann_json)
target_precompile_headers(npurig_engine REUSE_FROM npurig_script)
