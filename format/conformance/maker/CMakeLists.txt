pkg_check_modules(maker_libraries REQUIRED IMPORTED_TARGET libxxhash libzstd)

add_executable(make-conformance-files cases.cpp draft.cpp writer.cpp)
target_link_libraries(make-conformance-files PRIVATE msp_format nlohmann_json::nlohmann_json PkgConfig::maker_libraries)
# It makes a few small files, so only its build time matters.
target_compile_options(make-conformance-files PRIVATE -O0)
msp_warnings(make-conformance-files)
