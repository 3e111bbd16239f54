// From a low-level program to a plan that is ready to print.
#pragma once

#include "loops/plan.hpp"

namespace rise {

/// Follows the schedule that the term states and makes none of its own: a `map` that is left fuses into its consumer
/// or becomes a sequential loop, and so do `reduce` and `scan`. Throws a diagnostic for a program that would race.
loops::Plan lower(const Program& program, const Target& target);

/// The loops from which `lower` makes kernels: all in the host's block, nested as the term states,
/// and the unrolled ones not written out.
loops::Plan lowerToLoops(const Program& program, const Target& target);

}  // namespace rise
