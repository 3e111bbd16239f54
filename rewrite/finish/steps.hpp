// The steps of the plain lowering, in order. Each takes a term that `normalise` made.
#pragma once

#include "core/facts.hpp"
#include "core/target.hpp"
#include "core/term.hpp"

namespace rise::plain {

/// Moves long reductions and computed arrays out of the loops that they do not depend on. It adds no failing check.
Term hoistInvariants(const Term& term, const Facts& facts);

/// The host cannot branch on data. Where an `if` outside all loops chooses between arrays that take long to compute,
/// both are stored first, and the checks of the one that is not chosen are switched off.
Term flattenBranches(const Term& term);

/// Gives each `reduce` and `scan` a sequential form; long sums and products of floats go block by block.
Term sequenceFolds(const Term& term, const Facts& facts, FloatMode floatMode);

/// Stores each computed array that is read more than once, and makes a loop of each map that is written to memory.
Term placeStores(const Term& term, const Facts& facts, const Target& target);

}  // namespace rise::plain
