# PYTHON_WITH_NUMPY is found by tests/acceptance.
function(rise_gallery_test mode)
  add_test(NAME gallery/${mode} COMMAND ${PYTHON_WITH_NUMPY} -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py
                                        ${PROJECT_BINARY_DIR}/rise ${ARGN})
endfunction()

rise_gallery_test(cpu opencl --optimize-for cpu)
rise_gallery_test(gpu opencl --optimize-for gpu)
rise_gallery_test(generic opencl --generic)
rise_gallery_test(c c)
