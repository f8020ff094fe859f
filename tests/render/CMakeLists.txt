msp_tests(
  SOURCES frozen_drive_test.cpp grain_test.cpp orbit_test.cpp render_mode_test.cpp
  LIBRARIES msp_interchange msp_render msp_scene_fixtures)
