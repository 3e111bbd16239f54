# The package is whole in the build tree too: PYTHONPATH=build/python.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own sources are not held to the project's warnings.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp arrays.cpp ctrl_c.cpp)
target_compile_options(_native PRIVATE ${warnings})
target_link_libraries(_native PRIVATE rise::rise)

set(package ${CMAKE_CURRENT_BINARY_DIR}/rise)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
file(MAKE_DIRECTORY ${package})
file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rise CONFIGURE_DEPENDS rise/*.py rise/*.pyi rise/py.typed)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rise/${file} ${package}/${file} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _native DESTINATION .)
endif()
