msp_tests(
  SOURCES compressed_ply_test.cpp formats_test.cpp in_order_test.cpp lossy_formats_test.cpp ply_reader_test.cpp
          real_files_test.cpp sog_test.cpp
  LIBRARIES msp_interchange msp_scene_fixtures nlohmann_json::nlohmann_json PkgConfig::WEBP
            PkgConfig::ZIP)

target_sources(interchange_tests PRIVATE spz_test.cpp)
find_package(ZLIB REQUIRED)
target_link_libraries(interchange_tests PRIVATE msp_reference ZLIB::ZLIB)
