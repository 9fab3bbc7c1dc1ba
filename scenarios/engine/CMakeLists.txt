find_package(nlohmann_json REQUIRED)

# Reading and validating scenarios, apart from running them.
add_library(npurig_script STATIC
  call_plan.cc debugger_checks.cc fault_rules.cc hardware.cc models.cc scenario_files.cc
  scenario_text.cc script.cc source.cc step_traits.cc tensors.cc validate.cc validate_checks.cc)
target_link_libraries(npurig_script PUBLIC npurig_scenario_schema npurig_calls npurig_device npurig_tdt
                      PRIVATE npurig_debugger npurig_dump_config npurig_file_schemas)
target_precompile_headers(npurig_script PRIVATE <proto/scenario.pb.h> <google/protobuf/text_format.h>
                          <chrono> <deque> <filesystem> <optional> <span> <thread> <fmt/core.h>
                          <tl/expected.hpp>)

add_library(npurig_engine STATIC
  actor.cc batch.cc board.cc bundle.cc call_step.cc callback_steps.cc checks.cc children.cc
  control_steps.cc deadlock.cc diagnosis.cc dump_steps.cc lab_target.cc machine.cc observe.cc
  perform.cc profile_check.cc profiling_steps.cc program.cc report.cc report_json.cc
  rig_scheduler.cc run.cc stream_steps.cc tally.cc tdt_device_steps.cc tdt_host_steps.cc timeline.cc
  verdict.cc)
target_link_libraries(npurig_engine
  PUBLIC npurig_script npurig_lab_tree
  PRIVATE npurig_core npurig_daemon npurig_dump npurig_dump_config npurig_dump_file
          npurig_prof_format npurig_profiling nlohmann_json::nlohmann_json)
target_precompile_headers(npurig_engine REUSE_FROM npurig_script)
