pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

msp_module(
  SOURCES bounds_tree.cpp page.cpp paging.cpp validity.cpp verify.cpp
          source.cpp

          builder.cpp merge.cpp page_store.cpp

          mscene/chunk.cpp mscene/index.cpp mscene/reader.cpp mscene/tile.cpp mscene/training.cpp mscene/writer.cpp
  PUBLIC msp_core msp_math
  PRIVATE msp_format PkgConfig::xxhash PkgConfig::zstd)
