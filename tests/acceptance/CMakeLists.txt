# One test for each group of cases in each mode. `run.py --only PATTERN` runs single cases.
set(opencl --target opencl)
set(interp --target interp)
set(generic --generic)
set(gpu --optimize-for gpu)
set(oclgrind --oclgrind)
set(gpu-oclgrind --optimize-for gpu --oclgrind)

foreach(group language lowlevel strategies errors files workloads)
  foreach(mode opencl interp generic gpu oclgrind gpu-oclgrind)
    # Reading files does not depend on the code that is generated.
    if(group STREQUAL files AND NOT mode MATCHES "^(opencl|interp)$")
      continue()
    endif()
    set(name acceptance/${group}/${mode})
    add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py --rise ${PROJECT_BINARY_DIR}/rise
                                  --only ^${group}/ --jobs 1 ${${mode}})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endforeach()
