find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(reference)

# Makes the current folder of tests/ the program <folder>_tests.
function(msp_tests)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  add_executable(${name}_tests ${ARG_SOURCES})
  target_link_libraries(${name}_tests PRIVATE ${ARG_LIBRARIES} msp_test_support GTest::gmock_main)
  # Tests gain nothing from -O3 but a longer build.
  target_compile_options(${name}_tests PRIVATE -O1)
  msp_warnings(${name}_tests)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

foreach(folder core math scene format capture interchange backend render map train synth studio api scale scenetool viewer)
  add_subdirectory(${folder})
endforeach()
