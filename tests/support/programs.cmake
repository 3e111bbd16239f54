# CTest reads this on each run, so a new file needs no new configuration. Each program and page is one run of
# `rise test`, tagged with the strategies that it names. Oclgrind, which counts as a GPU, runs tests/programs again and
# reports races and bad accesses.
file(GLOB_RECURSE files RELATIVE ${root} ${root}/tests/programs/*.rise ${root}/examples/*.rise ${root}/docs/*.md)
file(GLOB pages RELATIVE ${root} ${root}/*.md)
foreach(file IN LISTS files pages)
  file(READ ${root}/${file} text)
  if(file MATCHES "\\.md$" AND NOT text MATCHES "\n *```rise")
    continue()
  endif()
  string(REGEX MATCHALL "// strategy:[^\n]*|\nstrategy ([^\n]+\n)+" strategies "${text}")
  string(REGEX MATCHALL "[a-z]+[A-Z][A-Za-z]*|vectorize|tile" tags "${strategies}")
  list(REMOVE_DUPLICATES tags)
  set(name "${file} ")
  foreach(tag IN LISTS tags)
    string(APPEND name "[${tag}]")
  endforeach()

  add_test("${name}" ${rise} test ${file})
  set_tests_properties("${name}" PROPERTIES LABELS program WORKING_DIRECTORY ${root} ENVIRONMENT RISE_CACHE_DIR=${cache})
  if(oclgrind AND file MATCHES "^tests/" AND text MATCHES "// test:")
    add_test("${name}[oclgrind]" ${rise} test ${file})
    set_tests_properties("${name}[oclgrind]" PROPERTIES LABELS oclgrind WORKING_DIRECTORY ${root}
      ENVIRONMENT "RISE_CACHE_DIR=;RISE_DEVICE=oclgrind;OCL_ICD_VENDORS=${oclgrind};OCLGRIND_DATA_RACES=1"
      FAIL_REGULAR_EXPRESSION "\tKernel: |OCLGRIND FATAL")
  endif()
endforeach()
