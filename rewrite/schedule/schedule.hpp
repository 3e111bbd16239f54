// The big-step strategies. Each takes a term of a data type, whose free variables may be of any data type, to a term of
// the same type and meaning. A free `i64` variable counts as an index where `facts` hold a range for its symbol.
#pragma once

#include <span>
#include <string>

#include "core/facts.hpp"
#include "core/target.hpp"
#include "core/term.hpp"

namespace rise {

/// The new term, or no term and the reason why.
struct Scheduled {
  Term term;
  std::string reason;
};

/// Computes each pipeline of stencils tile by tile, every stage over the tile and its halo. The sizes are those of the
/// innermost dimensions, outermost first.
Scheduled tileOverlapped(const Term& term, std::span<const Size> tile, const Facts& facts, const Target& target);

/// Gives each tile that `tileOverlapped` has made to a work-item of its own.
Scheduled parallelTiles(const Term& term);

/// Streams each pipeline of stencils through circular buffers, inside its tiles where it has any. Rows are read and
/// written as vectors of `lanes` elements where that is more than one.
Scheduled circularBuffering(const Term& term, std::int64_t lanes, const Facts& facts, const Target& target);

/// The strategy `auto`. It always succeeds.
Term scheduleAutomatically(const Term& term, const Facts& facts, const Target& target);

}  // namespace rise
