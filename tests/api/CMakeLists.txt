find_package(Threads REQUIRED)
rise_tests(rise::rise Threads::Threads)

# The example is built against an installation by scripts/check-packages. Here it is only compiled, for the linters.
add_library(example_just_in_time OBJECT ${PROJECT_SOURCE_DIR}/examples/cmake/just_in_time.cpp)
target_link_libraries(example_just_in_time PRIVATE rise::rise)
add_test(NAME api/install COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-packages --build ${PROJECT_BINARY_DIR} install)
