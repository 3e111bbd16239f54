// How much a kernel has to do, so that a small launch need not wake other threads.
#pragma once

#include "loops/plan.hpp"

namespace rise::loops {

/// About how many statements one work-item runs, as a polynomial in the kernel's sizes. It errs on the high side, and
/// no coefficient exceeds `enough`.
Size workOfGroup(const Kernel& kernel, std::int64_t enough);

}  // namespace rise::loops
