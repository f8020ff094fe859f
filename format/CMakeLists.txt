# msp_format: the C++ code for the schemas, included as "format/<schema>_generated.h".
find_package(FlatBuffers REQUIRED)

set(schemas drive.fbs geometry.fbs index.fbs tile.fbs training.fbs)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/headers)
list(TRANSFORM schemas REPLACE "(.*)\\.fbs" "${folder}/format/\\1_generated.h" OUTPUT_VARIABLE headers)
add_custom_command(
  OUTPUT ${headers}
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${folder}/format ${schemas}
  DEPENDS ${schemas}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
add_custom_target(msp_schemas DEPENDS ${headers})

add_library(msp_format INTERFACE)
add_dependencies(msp_format msp_schemas)
target_include_directories(msp_format SYSTEM INTERFACE ${folder})
target_link_libraries(msp_format INTERFACE flatbuffers::flatbuffers)

if(MSP_TESTS)
  add_subdirectory(reader)
  add_subdirectory(conformance/maker)
endif()
