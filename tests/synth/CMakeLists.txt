msp_tests(SOURCES synth_test.cpp LIBRARIES msp_capture msp_synth)
