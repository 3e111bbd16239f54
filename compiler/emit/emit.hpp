// Prints the kernels of a plan as one program, in its target's language.
#pragma once

#include <string>

#include "loops/plan.hpp"

namespace rise {

struct KernelSource {
  std::string text;
  /// For that language's compiler, separated by spaces.
  std::string buildOptions;
};

KernelSource emitKernels(const loops::Plan& plan, loops::IndexWidth width);

}  // namespace rise
