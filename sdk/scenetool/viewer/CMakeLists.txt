# The target msp_page bundles the page into MSP_PAGE_FOLDER. That is unset if the viewer cannot be built.
find_program(MSP_NODE NAMES node nodejs)
if(NOT MSP_NODE OR NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/esbuild)
  message(STATUS "Building without the viewer: sdk/scripts/install-dependencies.sh installs its packages")
  return()
endif()

find_package(FlatBuffers REQUIRED)
set(schemas geometry.fbs index.fbs tile.fbs)
list(TRANSFORM schemas PREPEND ${PROJECT_SOURCE_DIR}/format/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.ts)
set(files index.html licences.txt viewer.css viewer.js worker.js)
list(TRANSFORM files PREPEND ${CMAKE_CURRENT_BINARY_DIR}/page/)
add_custom_command(
  OUTPUT ${files} modules.mjs
  COMMAND flatbuffers::flatc --ts -o schema ${schemas}
  COMMAND ${MSP_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js schema .
  DEPENDS ${schemas} ${sources} bundle.js index.html package-lock.json viewer.css
  COMMENT "Bundling the viewer"
  VERBATIM)
add_custom_target(msp_page DEPENDS ${files})

set(MSP_PAGE_FOLDER ${CMAKE_CURRENT_BINARY_DIR}/page PARENT_SCOPE)
set(MSP_PAGE_FILES ${files} PARENT_SCOPE)
