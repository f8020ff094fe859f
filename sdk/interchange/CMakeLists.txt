msp_module(
  SOURCES formats.cpp input.cpp intake.cpp outlet.cpp
          ply/comments.cpp ply/cursor.cpp ply/dialect.cpp ply/header.cpp ply/reader.cpp ply/table.cpp ply/writer.cpp
  PUBLIC msp_scene)

find_package(ZLIB REQUIRED)
target_sources(
  msp_interchange
  PRIVATE spz/compression.cpp spz/packing.cpp spz/reader.cpp spz/stream.cpp spz/writer.cpp)
target_link_libraries(msp_interchange PRIVATE PkgConfig::zstd ZLIB::ZLIB)
