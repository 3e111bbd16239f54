// Reductions and scans. A long one of floats is regrouped into a balanced tree over short runs, as pairwise summation
// is: the order of the elements stays, and the rounding error grows with the logarithm of the length.
#pragma once

#include "interpreter/value.hpp"

namespace rise::interpreter {

enum class Grouping { LeftToRight, Balanced };

/// `init op xs[begin] op ... op xs[end - 1]`
Value reduced(const Value& op, const Value& init, const Value& xs, std::int64_t begin, std::int64_t end,
              Grouping grouping);

/// Every `init op xs[0] op ... op xs[i]`, as an array of this shape.
Value scanned(const Value& op, const Value& init, const Value& xs, const Shape& shape, Grouping grouping,
              Memory& memory);

}  // namespace rise::interpreter
