find_program(MSP_CHROMIUM chromium)

# Runs NAME_test.mjs as the test Viewer.NAME, or skips it and says what it lacks.
function(msp_viewer_test name)
  cmake_parse_arguments(ARG "BROWSER" "" "" ${ARGN})
  set(command ${CMAKE_COMMAND} -E echo "Skipped: run sdk/scripts/install-dependencies.sh lint for")
  if(NOT TARGET msp_page)
    list(APPEND command "the viewer's packages")
  elseif(ARG_BROWSER AND NOT (MSP_CHROMIUM AND EXISTS ${PROJECT_SOURCE_DIR}/tests/checkers/node_modules))
    list(APPEND command "Chromium and the checkers")
  else()
    set(command ${MSP_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.mjs)
  endif()
  add_test(NAME Viewer.${name} COMMAND ${command})
  set_tests_properties(Viewer.${name} PROPERTIES
    SKIP_REGULAR_EXPRESSION "^Skipped: "
    ENVIRONMENT
      "MSP_SCENETOOL=$<TARGET_FILE:scenetool>;MSP_VIEWER_MODULES=${PROJECT_BINARY_DIR}/sdk/scenetool/viewer/modules.mjs")
endfunction()

msp_viewer_test(conformance)
msp_viewer_test(mutation)
msp_viewer_test(selection)
foreach(name controls drawing streaming training)
  msp_viewer_test(${name} BROWSER)
endforeach()
