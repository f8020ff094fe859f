function(msp_warnings target)
  set(flags -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${MSP_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")
  if(MSP_WERROR)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
  endif()
endfunction()

# Makes the current folder of sdk/ the library msp_<folder>.
#   SOURCES  none for a header-only folder
#   PUBLIC   libraries that its headers need
#   PRIVATE  libraries that only its sources need
# A target sees "folder/header.h" only for its own folder and those it links, which enforces the layering.
function(msp_module)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
  if(ARG_SOURCES)
    add_library(msp_${name} STATIC ${ARG_SOURCES})
    target_include_directories(msp_${name} PUBLIC ${headers})
    target_link_libraries(msp_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
    msp_warnings(msp_${name})
  else()
    add_library(msp_${name} INTERFACE)
    target_include_directories(msp_${name} INTERFACE ${headers})
    target_link_libraries(msp_${name} INTERFACE ${ARG_PUBLIC})
  endif()
endfunction()

# Gives the target the header of a library that it does not link, and its soname as MSP_<NAME>_SONAME.
# See core/late_library.h.
function(msp_load_late target name header)
  find_path(MSP_${name}_HEADERS ${header} PATH_SUFFIXES ${name} REQUIRED)
  find_library(MSP_${name}_LIBRARY ${name} REQUIRED)
  file(REAL_PATH ${MSP_${name}_LIBRARY} file)
  string(REGEX MATCH "lib${name}\\.so(\\.[0-9]+)?" soname ${file})
  string(TOUPPER ${name} upper)
  target_include_directories(${target} SYSTEM PRIVATE ${MSP_${name}_HEADERS})
  target_compile_definitions(${target} PRIVATE MSP_${upper}_SONAME="${soname}")
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endfunction()
