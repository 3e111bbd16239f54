// Lets the interpreter call `foreign` functions, each of which is built for the C target when it is first called.
#pragma once

#include "executor/device.hpp"
#include "interpreter/interpreter.hpp"
#include "loops/plan.hpp"

namespace rise {

ForeignLinker foreignLinker(Devices& devices);

/// Where kernels have failed to build and one of their `foreign` functions is to blame, throws that as the user's
/// error, with the compiler's log.
void blameForeignFunctions(const loops::Plan& plan, rise_context* context);

}  // namespace rise
