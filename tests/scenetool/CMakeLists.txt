find_package(nlohmann_json REQUIRED)
pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)

msp_tests(
  SOURCES city_test.cpp commands_test.cpp failure_test.cpp golden_test.cpp paging_test.cpp tool.cpp
  LIBRARIES nlohmann_json::nlohmann_json PkgConfig::SPNG util)
add_dependencies(scenetool_tests scenetool)
