# One test for each group of cases in each mode. `run.py --only PATTERN` runs single cases.
function(rise_has_numpy result candidate)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
# Without one the project still builds, and these tests fail with its name.
find_program(PYTHON_WITH_NUMPY python3 VALIDATOR rise_has_numpy)

set(opencl --target opencl)
set(interp --target interp)
set(c --target c)
set(generic --generic)
set(gpu --optimize-for gpu)
# Oclgrind counts as a GPU.
set(oclgrind --oclgrind)
set(cpu-oclgrind --optimize-for cpu --oclgrind)

foreach(group language lowlevel strategies errors files workloads)
  foreach(mode opencl c interp generic gpu oclgrind cpu-oclgrind)
    # Reading files does not depend on the code that is generated.
    if(group STREQUAL files AND NOT mode MATCHES "^(opencl|interp)$")
      continue()
    endif()
    set(name acceptance/${group}/${mode})
    add_test(NAME ${name} COMMAND ${PYTHON_WITH_NUMPY} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
                                  --rise ${PROJECT_BINARY_DIR}/rise --only ^${group}/ --jobs 1 ${${mode}})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
