pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)

msp_tests(
  SOURCES edit_test.cpp effect_test.cpp lane.cpp recording_test.cpp scenario_test.cpp
  LIBRARIES msp_interchange msp_simulate)
set_source_files_properties(scenario_test.cpp PROPERTIES COMPILE_DEFINITIONS MSP_ROOT="${PROJECT_SOURCE_DIR}")
