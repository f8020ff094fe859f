msp_tests(
  SOURCES conformance_test.cpp spec_test.cpp
  LIBRARIES msp_scene_fixtures mscene_reader nlohmann_json::nlohmann_json PkgConfig::xxhash)
target_compile_definitions(format_tests PRIVATE MSP_CONFORMANCE="${conformance}")
