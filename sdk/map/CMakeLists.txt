pkg_check_modules(GEOGRAPHICLIB REQUIRED IMPORTED_TARGET geographiclib)
find_package(ZLIB REQUIRED)

msp_module(
  SOURCES crs.cpp earth.cpp geo_keys.cpp geotiff.cpp
  PUBLIC msp_core msp_math
  PRIVATE PkgConfig::GEOGRAPHICLIB ZLIB::ZLIB)
msp_load_late(msp_map proj proj.h)
msp_load_late(msp_map geotiff geotiff.h)
