# Each sample checks its own results, so it runs as a test.
function(msp_sample name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE metrosplat m)
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11)
  msp_warnings(${name})
  add_test(NAME Samples.${name} COMMAND ${name} ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

msp_sample(train_from_memory train_from_memory.c)
msp_sample(train_with_previews train_with_previews.cpp)

set(log ${CMAKE_CURRENT_BINARY_DIR}/drive)
add_test(NAME Samples.resimulate_log
  COMMAND scenetool synth drive -o ${log} --length 40 --cameras 1 --width 96 --height 54 --beams 16 --azimuth-step 2)
add_test(NAME Samples.resimulate
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/resimulate.sh ${log} ${CMAKE_CURRENT_SOURCE_DIR}/scenario.json --steps 100)
set_tests_properties(Samples.resimulate_log PROPERTIES FIXTURES_SETUP driving_log)
set_tests_properties(Samples.resimulate PROPERTIES FIXTURES_REQUIRED driving_log
  ENVIRONMENT "OUTPUT=${CMAKE_CURRENT_BINARY_DIR}/resimulated;SCENETOOL=$<TARGET_FILE:scenetool>")
