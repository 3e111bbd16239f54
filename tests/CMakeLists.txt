# Each folder with a CMakeLists.txt is one Catch2 executable. Each program and page is one run of `rise test`.
find_package(Catch2 REQUIRED)

add_library(rise_test_support STATIC support/main.cpp)
target_include_directories(rise_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(rise_test_support PUBLIC RISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(rise_test_support PUBLIC Catch2::Catch2)
# Test code only drives the libraries, and optimising Catch2's macros takes longer than it saves.
target_compile_options(rise_test_support PUBLIC -O0)

# rise_tests(LIBRARY...)
#
# Makes the executable test_FOLDER from the sources in the current folder. CTest knows each of its cases by its name
# followed by its tags, so `ctest -R` matches either.
function(rise_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE rise_test_support ${ARGN})
  set(cases ${CMAKE_CURRENT_BINARY_DIR}/cases.cmake)
  add_custom_command(TARGET test_${folder} POST_BUILD VERBATIM BYPRODUCTS ${cases}
                     COMMAND $<TARGET_FILE:test_${folder}> --write-ctest-script ${cases})
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/include_cases.cmake
       "include([[${cases}]] OPTIONAL RESULT_VARIABLE found)\n"
       "if(NOT found)\n  add_test(test_${folder}_is_not_built test_${folder}_is_not_built)\nendif()\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/include_cases.cmake)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
set(oclgrind_vendors "")
if(OCLGRIND_ICD)
  set(oclgrind_vendors ${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
  file(WRITE ${oclgrind_vendors}/oclgrind.icd "${OCLGRIND_ICD}\n")
endif()
if(OCLGRIND_ICD)
  set(checks OCLGRIND_DATA_RACES=1 OCLGRIND_LOG=${CMAKE_CURRENT_BINARY_DIR}/oclgrind.log)
  add_test(NAME "random programs [fuzz][oclgrind]" COMMAND test_fuzz [device])
  set_tests_properties("random programs [fuzz][oclgrind]" PROPERTIES LABELS oclgrind ENVIRONMENT
    "RISE_CACHE_DIR=;RISE_DEVICE=oclgrind;OCL_ICD_VENDORS=${oclgrind_vendors};${checks}")
endif()
file(CONFIGURE OUTPUT programs.cmake @ONLY CONTENT [==[
set(root [[@PROJECT_SOURCE_DIR@]])
set(rise [[@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/rise]])
set(cache [[@CMAKE_CURRENT_BINARY_DIR@/cache]])
set(oclgrind [[@oclgrind_vendors@]])
include(${root}/tests/support/programs.cmake)
]==])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/programs.cmake)
