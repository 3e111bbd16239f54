// Prints the kernels of a plan as one OpenCL C 1.2 program.
#pragma once

#include <string>

#include "loops/plan.hpp"

namespace rise {

/// What the text may rely on beyond the standard.
enum class OpenClVendor { Any, Nvidia };

struct OpenClSource {
  std::string text;
  /// For `clBuildProgram`.
  std::string buildOptions;
};

OpenClSource emitOpenCl(const loops::Plan& plan, loops::IndexWidth width, OpenClVendor vendor);

}  // namespace rise
