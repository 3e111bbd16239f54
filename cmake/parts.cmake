# rise_part(NAME [USES target...] [PRIVATE target...])
#
# Makes the library rise_NAME from the sources below the current folder. Its headers are included as "NAME/file.hpp",
# and only by targets that link it, so a dependency that the architecture forbids does not compile.
function(rise_part name)
  cmake_parse_arguments(PART "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(rise_${name} STATIC ${sources})
  set(headers ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)
  target_include_directories(rise_${name} PUBLIC ${headers})
  target_link_libraries(rise_${name} PUBLIC ${PART_USES} PRIVATE ${PART_PRIVATE})
endfunction()

# rise_embed(TARGET FILE...)
#
# Lets TARGET's sources write `#include "embedded/FILE.inc"` for the text of FILE as a std::string_view.
function(rise_embed target)
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT embedded/${file}.inc CONTENT "std::string_view(R\"embedded(@text@)embedded\")\n" @ONLY)
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
