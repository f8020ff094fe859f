pkg_check_modules(WEBP REQUIRED IMPORTED_TARGET GLOBAL libwebp)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)
find_package(ZLIB REQUIRED)

msp_module(
  SOURCES dot_splat.cpp earth_frame.cpp formats.cpp input.cpp intake.cpp json_fields.cpp outlet.cpp usd.cpp
          gltf/accessor.cpp gltf/description.cpp gltf/document.cpp gltf/nodes.cpp gltf/primitive.cpp gltf/reader.cpp
          gltf/uri.cpp gltf/writer.cpp
          ply/comments.cpp ply/compressed_reader.cpp ply/compressed_writer.cpp ply/cursor.cpp ply/dialect.cpp
          ply/header.cpp ply/packing.cpp ply/reader.cpp ply/sh_columns.cpp ply/table.cpp ply/writer.cpp
          sog/archive.cpp sog/codebook.cpp sog/decoder.cpp sog/encoder.cpp sog/meta.cpp sog/palette.cpp
          sog/picture.cpp sog/reader.cpp sog/writer.cpp
          spz/compression.cpp spz/packing.cpp spz/reader.cpp spz/stream.cpp spz/writer.cpp
          tiles/folder.cpp tiles/tileset.cpp tiles/writer.cpp
  PUBLIC msp_scene
  PRIVATE msp_map nlohmann_json::nlohmann_json PkgConfig::WEBP PkgConfig::ZIP PkgConfig::zstd ZLIB::ZLIB)
