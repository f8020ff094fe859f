msp_tests(
  SOURCES boundary_test.cpp geometry_test.cpp budget_test.cpp capture_drive_test.cpp fixtures.cpp limits_test.cpp map_test.cpp ranks_test.cpp scene_test.cpp streaming_test.cpp threads_test.cpp trace_test.cpp training_test.cpp
  LIBRARIES metrosplat TBB::tbb ${CMAKE_DL_LIBS})

target_sources(api_tests PRIVATE actors_test.cpp)
set_source_files_properties(actors_test.cpp PROPERTIES COMPILE_DEFINITIONS MSP_CONFORMANCE="${conformance}")

add_library(api_header_check OBJECT header_check.c header_check.cpp)
target_include_directories(api_header_check PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(api_header_check PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11)
target_compile_options(api_header_check PRIVATE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wundef -Werror
  $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast>)

add_executable(late_loading_host late_loading_host.c)
target_include_directories(late_loading_host PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(late_loading_host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(late_loading_host PROPERTIES ENABLE_EXPORTS ON)
# AddressSanitizer looks for the C++ library's functions as the program starts.
target_link_libraries(late_loading_host PRIVATE $<$<BOOL:${MSP_SANITIZE}>:-Wl,--no-as-needed,-lstdc++>)
msp_warnings(late_loading_host)
add_dependencies(late_loading_host metrosplat)
add_test(NAME Library.LoadsAndUnloadsAtRunTimeBesideAHostsOwnSymbols
  COMMAND late_loading_host $<TARGET_FILE:metrosplat> ${CMAKE_CURRENT_BINARY_DIR}/late_capture)
