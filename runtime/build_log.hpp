// Reads what NVIDIA's assembler says of each kernel under `-cl-nv-verbose`.
#pragma once

#include <string>
#include <string_view>

#include "runtime/runtime.h"

namespace rise::runtime {

/// The registers and spills of one kernel; -1 for what the log does not tell.
rise_kernel_info readBuildLog(std::string_view log, const std::string& kernel);

}  // namespace rise::runtime
