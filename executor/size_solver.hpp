// Solves an entry's sizes from the shapes of its inputs.
#pragma once

#include "core/program.hpp"
#include "core/tensor.hpp"

namespace rise {

/// `image: h.w.f32` or `k: nat`
std::string describe(const Parameter& parameter);

/// Takes one value for each parameter. Each length is solved once it has a single unknown, so `n*m` waits for another
/// length to tell `n` or `m`. Throws a diagnostic that names the parameter where no sizes fit, or more than one set.
SizeValues solveSizes(const Program& program, std::span<const Tensor> values, const SizeValues& fixed);

}  // namespace rise
