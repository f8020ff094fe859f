pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)
pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET pugixml)

msp_module(
  SOURCES capture.cpp colmap_binary.cpp colmap_lenses.cpp colmap_reader.cpp colmap_text.cpp colmap_writer.cpp finish.cpp
          image_io.cpp jpeg.cpp json_fields.cpp layout.cpp metashape_reader.cpp opensfm_reader.cpp photo.cpp png.cpp
          point_cloud.cpp reconstruction.cpp transforms_reader.cpp
  PUBLIC msp_core msp_math
  PRIVATE msp_interchange nlohmann_json::nlohmann_json PkgConfig::PUGIXML PkgConfig::SPNG PkgConfig::TURBOJPEG)
