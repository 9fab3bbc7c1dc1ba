# npurig_add_fuzzer(NAME LIBRARY...) builds NAME_fuzzer.cc. As a test it replays corpus/NAME and
# then tries a fixed, seeded number of mutations.
function(npurig_add_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  # Those that start a machine find npurigd beside themselves.
  set_target_properties(${name}_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NPURIG_BIN_DIR})
  set(found ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  # What an earlier run found would change this one.
  add_test(NAME Fuzz.${name}
           COMMAND sh -c [[rm -rf "$0" && mkdir -p "$0" && exec "$@"]] ${found}
                   $<TARGET_FILE:${name}_fuzzer> -seed=1 -print_funcs=0 -runs=${runs} ${found}
                   ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
endfunction()

set(runs 20000)
npurig_add_fuzzer(npy npurig_tensor)
npurig_add_fuzzer(debugger_text npurig_debugger)
npurig_add_fuzzer(dump_file npurig_dump_file)
npurig_add_fuzzer(dump_layout npurig_format)
npurig_add_fuzzer(dump_mapping npurig_format)
npurig_add_fuzzer(dump_options npurig_dump)
npurig_add_fuzzer(dump_overflow npurig_format)
npurig_add_fuzzer(dump_request npurig_dump_file)
npurig_add_fuzzer(prof_command npurig_profiling)
npurig_add_fuzzer(prof_slice npurig_prof_format)
npurig_add_fuzzer(prof_text npurig_prof_format)
npurig_add_fuzzer(step_list npurig_step_list)
npurig_add_fuzzer(tdt_entry npurig_tdt)
npurig_add_fuzzer(scenario npurig_script)
npurig_add_fuzzer(dump_config npurig_dump_config)
npurig_add_fuzzer(symbols npurig_lab_tree)
npurig_add_fuzzer(call_log npurig_replay)
npurig_add_fuzzer(trace npurig_replay)

# Each input of these gets a machine of its own. Its end may kill all other children, such as the
# symbolizer that -print_funcs would keep running.
set(runs 100)
npurig_add_fuzzer(abi_calls npurig_engine npurig_core)
npurig_add_fuzzer(plan npurig_search)
add_dependencies(abi_calls_fuzzer npurigd npurig_cann)
add_dependencies(plan_fuzzer npurigd npurig_cann)
