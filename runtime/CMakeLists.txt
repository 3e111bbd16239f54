# Only OpenCL's headers are needed: its loader is opened at run time.
find_path(OpenCL_INCLUDE_DIR CL/cl.h REQUIRED)

rise_part(runtime PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(rise_runtime SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})

# What generated C libraries link.
rise_shared_library(rise_runtime_shared AS runtime FILE rise_runtime HEADERS runtime.h call.h library.h
                    SOURCES $<TARGET_OBJECTS:rise_runtime>)
target_link_libraries(rise_runtime_shared PRIVATE rise_runtime)
