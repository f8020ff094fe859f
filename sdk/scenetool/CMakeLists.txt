find_package(CLI11 REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

add_executable(scenetool
  arguments.cpp bench_city.cpp bench_flight.cpp console.cpp convert.cpp info.cpp inputs.cpp interrupt.cpp json.cpp main.cpp numbers.cpp render.cpp
  short_commands.cpp simulate.cpp text.cpp train.cpp training_watch.cpp usage.cpp
  browser.cpp first_view.cpp live_view.cpp page_files.cpp scratch_folder.cpp view.cpp view_server.cpp)
target_link_libraries(scenetool PRIVATE metrosplat CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::HTTPLIB)
# Nothing here is hot, and the two big headers build much faster so.
target_compile_options(scenetool PRIVATE -O1)
msp_warnings(scenetool)

add_subdirectory(viewer)
if(MSP_PAGE_FOLDER)
  add_dependencies(scenetool msp_page)
  set_source_files_properties(page_files.cpp PROPERTIES
    COMPILE_DEFINITIONS MSP_PAGE_FOLDER="${MSP_PAGE_FOLDER}" OBJECT_DEPENDS "${MSP_PAGE_FILES}")
endif()
