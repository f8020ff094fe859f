pkg_check_modules(reader_zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

add_library(mscene_reader STATIC file.cpp index.cpp tile.cpp)
target_include_directories(mscene_reader PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mscene_reader PUBLIC msp_format PRIVATE PkgConfig::reader_zstd)
msp_warnings(mscene_reader)

add_executable(mscene-dump dump.cpp)
target_link_libraries(mscene-dump PRIVATE mscene_reader)
msp_warnings(mscene-dump)
