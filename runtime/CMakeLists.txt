find_package(OpenCL REQUIRED)

rise_part(runtime PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(rise_runtime PRIVATE CL_TARGET_OPENCL_VERSION=120)
