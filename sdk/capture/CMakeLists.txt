pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)
pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)

msp_module(
  SOURCES capture.cpp colmap_binary.cpp colmap_reader.cpp colmap_text.cpp colmap_writer.cpp finish.cpp
          image_io.cpp jpeg.cpp layout.cpp photo.cpp png.cpp
  PUBLIC msp_core msp_math
  PRIVATE PkgConfig::SPNG PkgConfig::TURBOJPEG)
