// The reference semantics: what any program means, high-level or low-level. Every other target is checked against it.
//
// Evaluation is strict. Every argument, every `let` and every element of a `map` is computed, so a check fails even
// where no result needs its element; only the side of an `if` that is not chosen is left out.
#pragma once

#include <functional>

#include "core/program.hpp"
#include "core/target.hpp"
#include "core/tensor.hpp"

namespace rise {

using ForeignCall = std::function<Scalar(std::span<const Scalar>)>;
/// Makes a `foreign` function callable, which takes a C compiler.
using ForeignLinker = std::function<ForeignCall(const ForeignPointer&)>;

/// Takes one input for each parameter that is no `nat`, and gives one result for each of `leavesOf(body.type())`.
/// Throws a diagnostic for a broken requirement, an index outside its array, an undefined element in a result, and a
/// job too large for memory.
std::vector<Tensor> interpret(const Program& program, const SizeValues& sizes, std::span<const Tensor> inputs,
                              FloatMode floatMode = FloatMode::Default, const ForeignLinker& link = {});

}  // namespace rise
