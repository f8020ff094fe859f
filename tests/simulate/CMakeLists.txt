pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)

msp_tests(
  SOURCES edit_test.cpp effect_test.cpp host_test.cpp lane.cpp recording_test.cpp scenario_test.cpp ../scenetool/tool.cpp
  LIBRARIES metrosplat msp_interchange msp_simulate PkgConfig::SPNG)
add_dependencies(simulate_tests scenetool)
set_source_files_properties(scenario_test.cpp PROPERTIES COMPILE_DEFINITIONS MSP_ROOT="${PROJECT_SOURCE_DIR}")
