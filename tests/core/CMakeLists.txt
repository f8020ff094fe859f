msp_tests(SOURCES file_test.cpp memory_test.cpp stage_test.cpp LIBRARIES msp_core)
