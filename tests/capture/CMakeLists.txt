pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)

msp_tests(
  SOURCES bare_photos_test.cpp capture_test.cpp colmap_rigs_test.cpp colmap_test.cpp companion_test.cpp diagnosis_test.cpp fixtures.cpp
    image_test.cpp lens_test.cpp pose_file_test.cpp
    drive_fixtures.cpp drive_writer_test.cpp kitti_test.cpp posed_log_test.cpp sweep_test.cpp
  LIBRARIES msp_capture msp_interchange msp_reference nlohmann_json::nlohmann_json PkgConfig::TURBOJPEG)
