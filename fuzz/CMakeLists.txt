# npurig_add_fuzzer(NAME LIBRARY...) builds NAME_fuzzer.cc. As a test it replays corpus/NAME and
# then tries a fixed, seeded number of mutations.
function(npurig_add_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  set(found ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
  file(MAKE_DIRECTORY ${found})
  add_test(NAME Fuzz.${name}
           COMMAND ${name}_fuzzer -seed=1 -runs=20000 ${found}
                   ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
endfunction()

