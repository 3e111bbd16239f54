// Compilers that need no device: Clang for C and OpenCL C, and NVRTC for CUDA.
#pragma once

#include "runtime/cache.hpp"

namespace rise::runtime {

/// These fail with the compiler's log. `options` are separated by spaces.
BuiltProgram translateByClang(rise_target target, const std::string& source, const std::string& options,
                              rise_form form);
BuiltProgram translateByNvrtc(const std::string& source, const std::string& options, rise_form form);

}  // namespace rise::runtime
