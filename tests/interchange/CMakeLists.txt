find_package(ZLIB REQUIRED)
find_program(MSP_CHROMIUM chromium)

msp_tests(
  SOURCES compressed_ply_test.cpp formats_test.cpp gltf_test.cpp in_order_test.cpp lossy_formats_test.cpp
          ply_reader_test.cpp real_files_test.cpp sog_test.cpp spz_test.cpp tiles_test.cpp usd_test.cpp
  LIBRARIES msp_interchange msp_reference msp_scene_fixtures nlohmann_json::nlohmann_json PkgConfig::WEBP
            PkgConfig::ZIP ZLIB::ZLIB)
set_source_files_properties(tiles_test.cpp PROPERTIES COMPILE_DEFINITIONS MSP_CHROMIUM="${MSP_CHROMIUM}")
