msp_tests(
  SOURCES file_test.cpp http_test.cpp memory_test.cpp stage_test.cpp trace_test.cpp
  LIBRARIES msp_core msp_test_server nlohmann_json::nlohmann_json)
