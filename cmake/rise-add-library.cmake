# rise_add_library(NAME FILE [TARGET opencl|c|cuda] [ENTRIES entry...] [OPTIONS option...])
#
# Makes the static library NAME from a .rise file. Whatever links it can include "NAME.h". OPTIONS go to `rise compile`.
macro(rise_add_library)
  # CMake allows this only outside functions.
  enable_language(C)
  _rise_add_library(${ARGV})
endmacro()

function(_rise_add_library name file)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "TARGET" "ENTRIES;OPTIONS")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rise_add_library does not understand: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT ARG_TARGET)
    set(ARG_TARGET opencl)
  endif()
  list(TRANSFORM ARG_ENTRIES PREPEND --entry=)
  get_filename_component(file "${file}" ABSOLUTE)
  string(MAKE_C_IDENTIFIER ${name} prefix)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.rise-library")
  add_custom_command(
    OUTPUT "${folder}/${prefix}.c" "${folder}/${prefix}.h"
    COMMAND rise::compiler compile --library "${folder}" --name ${prefix} --target ${ARG_TARGET}
            --depfile "${folder}/${prefix}.d" ${ARG_ENTRIES} ${ARG_OPTIONS} "${file}"
    DEPENDS rise::compiler "${file}"
    DEPFILE "${folder}/${prefix}.d"
    VERBATIM)
  add_library(${name} STATIC "${folder}/${prefix}.c")
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} PUBLIC rise::runtime)
  if(ARG_TARGET STREQUAL "c")
    find_package(OpenMP REQUIRED COMPONENTS C)
    target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C m)
    # Kernels are of no use unoptimised, whatever the build type.
    target_compile_options(${name} PRIVATE -O3 -fno-math-errno -Wno-psabi)
  endif()
endfunction()
