msp_tests(SOURCES grain_test.cpp orbit_test.cpp render_mode_test.cpp LIBRARIES msp_interchange msp_render)
