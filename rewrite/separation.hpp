// Separates a two-dimensional filter whose constant weights are an outer product into two passes of one dimension.
#pragma once

#include "core/target.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/outcome.hpp"

namespace rise {

struct Factors {
  std::vector<Scalar> vertical;
  std::vector<Scalar> horizontal;
};
/// Nothing where these weights, row by row, are no outer product.
std::optional<Factors> outerFactors(const std::vector<Scalar>& weights, std::size_t width);

/// Whether all three are constants, and `weights[i][j]` is `vertical[i] * horizontal[j]`, for floats up to rounding.
bool isOuterProduct(const Term& weights, const Term& vertical, const Term& horizontal, const Place& place);

enum class FirstPass { Rows, Columns };

/// `dot(join(weights), join(window))` as the dot product of the rows', or the columns', dot products.
Outcome separateDot(const Term& term, FirstPass first, const Place& place, const KeptNames& kept, const Target& target);

/// Separates the filters in a loop over vectors of indices, and keeps their column sums in registers that rotate.
Outcome rotateColumnSums(const Term& term, const Place& place, const KeptNames& kept, const Target& target);

}  // namespace rise
