msp_tests(SOURCES math_test.cpp LIBRARIES msp_test_scenes)
