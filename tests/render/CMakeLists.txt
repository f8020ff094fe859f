msp_tests(SOURCES orbit_test.cpp LIBRARIES msp_render)
