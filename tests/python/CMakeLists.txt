if(NOT RISE_PYTHON)
  return()
endif()
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME python/${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(python/${name} PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;RISE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endforeach()

# A device with memory of its own takes the paths that copy, and keep results there.
add_test(NAME python/discrete_gpu COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                                          ${CMAKE_CURRENT_SOURCE_DIR}/test_calls.py -k "opencl and not on_a_cpu")
set_tests_properties(python/discrete_gpu PROPERTIES ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;RISE_CACHE_DIR=;RISE_DEVICE=gpu;RISE_TEST_PLATFORMS=1.2+gpu+doubles;OCL_ICD_VENDORS=$<TARGET_FILE:rise_test_icd>")
