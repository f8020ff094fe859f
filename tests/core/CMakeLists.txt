msp_tests(
  SOURCES file_test.cpp memory_test.cpp stage_test.cpp trace_test.cpp
  LIBRARIES msp_core nlohmann_json::nlohmann_json)
