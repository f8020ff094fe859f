pkg_check_modules(GEOGRAPHICLIB REQUIRED IMPORTED_TARGET geographiclib)
find_package(ZLIB REQUIRED)

msp_module(
  SOURCES crs.cpp earth.cpp geo_keys.cpp geotiff.cpp
  PUBLIC msp_core msp_math
  PRIVATE PkgConfig::GEOGRAPHICLIB ZLIB::ZLIB ${CMAKE_DL_LIBS})

# These two bring dozens of other libraries with them, so they are not linked, but loaded when first needed.
foreach(name proj geotiff)
  find_path(MSP_${name}_HEADERS ${name}.h PATH_SUFFIXES ${name} REQUIRED)
  find_library(MSP_${name}_LIBRARY ${name} REQUIRED)
  file(REAL_PATH ${MSP_${name}_LIBRARY} file)
  string(REGEX MATCH "lib${name}\\.so(\\.[0-9]+)?" soname ${file})
  string(TOUPPER ${name} upper)
  target_include_directories(msp_map SYSTEM PRIVATE ${MSP_${name}_HEADERS})
  target_compile_definitions(msp_map PRIVATE MSP_${upper}_SONAME="${soname}")
endforeach()
