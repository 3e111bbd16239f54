// The meaning of the scalar primitives, for the interpreter and for folding constants.
#pragma once

#include "core/primitive.hpp"
#include "core/scalar.hpp"

namespace rise {

/// A primitive of `Level::Scalar` on operands of one type. Only a cast looks at `result`, the type of its value.
/// It is total: integers wrap, and a division by zero gives zero.
Scalar compute(Primitive primitive, std::span<const Scalar> operands, ScalarType result);

}  // namespace rise
