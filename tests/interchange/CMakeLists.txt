msp_tests(
  SOURCES formats_test.cpp in_order_test.cpp ply_reader_test.cpp real_files_test.cpp
  LIBRARIES msp_interchange msp_scene_fixtures)

target_sources(interchange_tests PRIVATE spz_test.cpp)
find_package(ZLIB REQUIRED)
target_link_libraries(interchange_tests PRIVATE msp_reference ZLIB::ZLIB)
