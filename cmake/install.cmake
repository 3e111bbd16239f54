# What `cmake --install` and CPack give besides the shared libraries. Libraries go to lib/ on every system, since the
# parts find each other by relative paths.
include(CMakePackageConfigHelpers)

set_target_properties(rise PROPERTIES EXPORT_NAME compiler)
install(TARGETS rise EXPORT rise DESTINATION bin)
if(TARGET rise_clang)
  install(TARGETS rise_clang DESTINATION lib/rise)
endif()

install(EXPORT rise NAMESPACE rise:: FILE rise-targets.cmake DESTINATION lib/cmake/rise)
write_basic_package_version_file(rise-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/rise-config.cmake cmake/rise-add-library.cmake ${PROJECT_BINARY_DIR}/rise-config-version.cmake
        DESTINATION lib/cmake/rise)

function(rise_pkg_config name library description)
  file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..
libdir=${prefix}/lib

Name: @name@
Description: @description@
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/include
Libs: -L${libdir} -l@library@
]])
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endfunction()
rise_pkg_config(rise rise "The RISE array compiler as a C++ library")
rise_pkg_config(rise-runtime rise_runtime "The runtime of C libraries that the RISE compiler writes")

if(SKBUILD OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
install(FILES README.md CHANGELOG.md DESTINATION share/doc/rise)
install(DIRECTORY docs examples DESTINATION share/doc/rise PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The RISE project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler for array programs, for OpenCL, C and CUDA")
set(CPACK_PACKAGE_DESCRIPTION "The rise command, the C++ library, and the runtime of generated C libraries.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on demand, so no library names them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
if(TARGET rise_clang)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-19-dev, libomp5-19")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
