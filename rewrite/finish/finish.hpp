// The plain lowering, which follows every strategy: it says how to compute whatever the strategy left high-level, and
// keeps the structure that the strategy made. Applied to its own result, it changes nothing.
#pragma once

#include "core/program.hpp"
#include "core/target.hpp"

namespace rise {

/// In the result no `reduce` or `scan` is left, each kernel has a parallel map where it has any map to spare, and no
/// computed array is read twice without being stored.
Program finish(const Program& program, const Target& target);

}  // namespace rise
