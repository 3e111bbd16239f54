// The rules on loops that no pattern can say, because they take nests of any depth or tuples of any width.
// Each takes a term in normal form, and leaves it to the caller to normalise the result.
#pragma once

#include "rewrite/outcome.hpp"

namespace rise {

/// Whether the term is a `map` whose function's result is a `map`, and so on, this deep.
bool isMapNest(const Term& term, std::size_t depth);
/// The same, where each may also be a `reduce` or a `reduceSeq`.
bool isLoopNest(const Term& term, std::size_t depth);
/// Whether it is a reduction that starts from the result of another, as after `splitReduceSeq`.
bool isRemainder(const Term& term);

/// Splits each map of a nest into a map over tiles and one within a tile, and moves those over tiles outward.
Outcome tile(const Term& term, std::span<const Size> sizes, const Facts& facts);

/// Puts the maps and reductions of a nest in another order; `order` lists them from the new outermost, counting from 1.
Outcome reorder(const Term& term, std::span<const std::int64_t> order);

/// Makes a map or a `generate` of scalars, or of tuples of them, compute this many elements at a time.
Outcome vectorize(const Term& term, std::int64_t lanes);

/// The array with undefined elements up to a multiple of `k`.
Term paddedToMultiple(const Term& array, const Size& k, const Span& span);

}  // namespace rise
