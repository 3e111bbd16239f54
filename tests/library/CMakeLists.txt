# One program in C calls the same entries in a library for each target.
function(rise_library_test name target)
  rise_add_library(${name} entries.rise TARGET ${target} ENTRIES main axpy flip rowSums lookUp shuffle OPTIONS ${ARGN})
  add_executable(test_${name} calls.c)
  target_compile_definitions(test_${name} PRIVATE LIBRARY=${name} HEADER="${name}.h"
                             MAY_LACK_DEVICE=$<STREQUAL:${target},cuda>)
  target_link_libraries(test_${name} PRIVATE ${name} m)
  set_target_properties(${name} test_${name} PROPERTIES COMPILE_WARNING_AS_ERROR ON)
  add_test(NAME library/${name} COMMAND test_${name})
  set_tests_properties(library/${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT RISE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache)
endfunction()

rise_library_test(opencl_for_cpu opencl --optimize-for cpu)
rise_library_test(opencl_for_gpu opencl --optimize-for gpu)
rise_library_test(c_for_cpu c)
rise_library_test(cuda_for_gpu cuda)

# A device with memory of its own takes the paths that copy.
add_test(NAME library/discrete_gpu COMMAND test_opencl_for_gpu)
set_tests_properties(library/discrete_gpu PROPERTIES ENVIRONMENT
  "RISE_CACHE_DIR=;RISE_DEVICE=gpu;RISE_TEST_PLATFORMS=1.2+gpu+doubles;OCL_ICD_VENDORS=$<TARGET_FILE:rise_test_icd>")
