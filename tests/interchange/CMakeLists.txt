msp_tests(
  SOURCES compressed_ply_test.cpp formats_test.cpp in_order_test.cpp lossy_formats_test.cpp ply_reader_test.cpp
          real_files_test.cpp sog_test.cpp
  LIBRARIES msp_interchange msp_scene_fixtures nlohmann_json::nlohmann_json PkgConfig::WEBP
            PkgConfig::ZIP)

target_sources(interchange_tests PRIVATE gltf_test.cpp spz_test.cpp tiles_test.cpp usd_test.cpp)
find_program(MSP_CHROMIUM NAMES chromium chromium-browser google-chrome)
set_source_files_properties(tiles_test.cpp PROPERTIES COMPILE_DEFINITIONS MSP_CHROMIUM="${MSP_CHROMIUM}")
find_package(ZLIB REQUIRED)
target_link_libraries(interchange_tests PRIVATE msp_reference ZLIB::ZLIB)
