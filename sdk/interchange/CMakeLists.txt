pkg_check_modules(WEBP REQUIRED IMPORTED_TARGET GLOBAL libwebp)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

msp_module(
  SOURCES dot_splat.cpp formats.cpp input.cpp intake.cpp json_fields.cpp outlet.cpp
          ply/comments.cpp ply/compressed_reader.cpp ply/compressed_writer.cpp ply/cursor.cpp ply/dialect.cpp
          ply/header.cpp ply/packing.cpp ply/reader.cpp ply/sh_columns.cpp ply/table.cpp ply/writer.cpp
          sog/archive.cpp sog/codebook.cpp sog/decoder.cpp sog/encoder.cpp sog/meta.cpp sog/palette.cpp
          sog/picture.cpp sog/reader.cpp sog/writer.cpp
  PUBLIC msp_scene
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::WEBP PkgConfig::ZIP)

find_package(ZLIB REQUIRED)
target_sources(
  msp_interchange
  PRIVATE spz/compression.cpp spz/packing.cpp spz/reader.cpp spz/stream.cpp spz/writer.cpp
          gltf/accessor.cpp gltf/description.cpp gltf/document.cpp gltf/nodes.cpp gltf/primitive.cpp gltf/reader.cpp
          gltf/uri.cpp gltf/writer.cpp
          earth_frame.cpp tiles/folder.cpp tiles/tileset.cpp tiles/writer.cpp usd.cpp)
target_link_libraries(msp_interchange PRIVATE msp_map PkgConfig::zstd ZLIB::ZLIB)
