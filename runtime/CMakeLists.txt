# Only OpenCL's headers are needed: its loader is opened at run time.
find_path(OpenCL_INCLUDE_DIR CL/cl.h REQUIRED)

rise_part(runtime PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(rise_runtime SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
