# Harris from an application of your own, in both ways: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(corners LANGUAGES C CXX)

find_package(rise 0.1 REQUIRED)
set(HARRIS_TARGET opencl CACHE STRING "opencl, c or cuda")

# Compiled now: the application needs only the runtime.
rise_add_library(harris ../harris.rise TARGET ${HARRIS_TARGET})
add_executable(ahead_of_time ahead_of_time.c)
target_link_libraries(ahead_of_time PRIVATE harris)

# Compiled when the application runs.
add_executable(just_in_time just_in_time.cpp)
target_link_libraries(just_in_time PRIVATE rise::rise)
