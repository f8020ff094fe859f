msp_tests(SOURCES benchmark_city_test.cpp city_test.cpp drive_test.cpp synth_test.cpp
          LIBRARIES msp_capture msp_render msp_synth)
