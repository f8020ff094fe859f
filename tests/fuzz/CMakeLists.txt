add_library(msp_fuzz_targets STATIC messages.cpp parts.cpp replay_server.cpp target.cpp uses.cpp)
target_link_libraries(msp_fuzz_targets PUBLIC metrosplat msp_test_support PRIVATE msp_cluster msp_interchange mscene_reader)
target_compile_definitions(msp_fuzz_targets PUBLIC MSP_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(msp_fuzz_targets PRIVATE -O0)
msp_warnings(msp_fuzz_targets)

msp_tests(SOURCES replay_test.cpp LIBRARIES msp_fuzz_targets)

# Always compiled, so that it cannot fall behind.
add_library(msp_fuzzer OBJECT fuzzer.cpp)
target_link_libraries(msp_fuzzer PUBLIC msp_fuzz_targets)
target_compile_options(msp_fuzzer PRIVATE -O0 -fvisibility=default)
msp_warnings(msp_fuzzer)
if(MSP_FUZZ)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE msp_fuzzer)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
