// The loop nest of a program as its schedule states it, before the passes make kernels of it.
#pragma once

#include "loops/plan.hpp"

namespace rise::loops {

/// The loops, the buffers and the writes, one a line, indented by nesting.
std::string outlineOf(const Plan& plan);

/// One text for each innermost loop, with the loops round it, outermost first: `global(0) 32 > 256 > vector 16`.
std::vector<std::string> nestsOf(const Plan& plan);

}  // namespace rise::loops
