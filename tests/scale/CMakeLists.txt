# PYTHON_WITH_NUMPY is found by tests/acceptance. The arrays at their full size, and the large programs, are for runs by hand.
set(python ${PYTHON_WITH_NUMPY} -B)
add_test(NAME scale/limits COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/large_programs.py $<TARGET_FILE:rise> limits)
add_test(NAME scale/arrays COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/large_arrays.py $<TARGET_FILE:rise> --side 301
                                   --target c)
