# Every build compiles the readers' entry. Only scripts/sanitize links it, with libFuzzer.
add_library(readers OBJECT readers.cpp)
target_link_libraries(readers PUBLIC rise_executor)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_readers)
  target_link_libraries(fuzz_readers PRIVATE readers)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()
