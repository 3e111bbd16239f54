// A small array that depends on no input, such as twiddle factors or a tone curve, is worked out while compiling. A
// kernel of its own would cost a launch on every call.
#pragma once

#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// An array of literals for each of the stage's scalars, or no term where it is no such array.
Term tableOf(Graph& graph, const Stage& stage);

}  // namespace rise::stages
