# Shared with the maths and trainer tests.
add_library(msp_test_scenes STATIC scenes.cpp)
target_link_libraries(msp_test_scenes PUBLIC msp_reference msp_scene)
msp_warnings(msp_test_scenes)

pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)
msp_tests(
  SOURCES late_backend.cpp lenses.cpp rig.cpp street.cpp
          batch_test.cpp capacity_test.cpp device_test.cpp geometry_test.cpp gradient_test.cpp guidance_test.cpp
          host_context_test.cpp instruction_set_test.cpp lens_test.cpp lidar_test.cpp motion_test.cpp
          page_cache_test.cpp page_table_test.cpp pipeline_test.cpp render_test.cpp
          replay_test.cpp residency_test.cpp update_test.cpp window_test.cpp
  LIBRARIES msp_cluster msp_scene_fixtures msp_test_scenes PkgConfig::HIGHWAY ${CMAKE_DL_LIBS})
