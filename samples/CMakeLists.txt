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
