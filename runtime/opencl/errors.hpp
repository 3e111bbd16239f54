// OpenCL's error codes as the runtime's errors.
#pragma once

#include <CL/cl.h>

#include <string_view>

#include "runtime/error.hpp"

namespace rise::runtime::opencl {

/// `CL_OUT_OF_RESOURCES` for -5.
std::string errorName(cl_int code);
/// Fails unless `code` is `CL_SUCCESS`.
void check(cl_int code, std::string_view call);

}  // namespace rise::runtime::opencl
