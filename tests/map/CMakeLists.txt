msp_tests(
  SOURCES georeference_test.cpp lidar_test.cpp orthophoto_test.cpp storage_test.cpp
  LIBRARIES msp_capture msp_interchange msp_render msp_scene_fixtures nlohmann_json::nlohmann_json)
