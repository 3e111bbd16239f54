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

# rise_shared_library(TARGET AS NAME FILE NAME HEADERS header... SOURCES source...)
#
# Makes and installs libFILE.so, which users link as rise::AS and whose headers they include as <rise/header>. It
# exports what the folder's exports.map lists.
function(rise_shared_library target)
  cmake_parse_arguments(LIBRARY "" "AS;FILE" "HEADERS;SOURCES" ${ARGN})
  add_library(${target} SHARED ${LIBRARY_SOURCES})
  add_library(rise::${LIBRARY_AS} ALIAS ${target})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  # A sanitizer's runtime comes with the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${LIBRARY_FILE} EXPORT_NAME ${LIBRARY_AS} LINKER_LANGUAGE CXX
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
  # A wheel cannot hold links.
  if(NOT SKBUILD)
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
  set(headers ${PROJECT_BINARY_DIR}/include/public)
  file(MAKE_DIRECTORY ${headers}/rise)
  foreach(header IN LISTS LIBRARY_HEADERS)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${headers}/rise/${header} SYMBOLIC)
  endforeach()
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${headers}> $<INSTALL_INTERFACE:include>)
  install(TARGETS ${target} EXPORT rise DESTINATION lib)
  install(FILES ${LIBRARY_HEADERS} DESTINATION include/rise)
endfunction()
