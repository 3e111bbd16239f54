// Maps whose elements go to memory become loops.
#pragma once

#include "rewrite/finish/traits.hpp"

namespace rise::plain {

/// The term with the outermost map of each array in it as a loop: `mapPar` on the host, `mapLocal` in a work-group,
/// and `mapSeq` otherwise. It looks through the layouts that elements can be written through. Where a parallel scope
/// finds no map, it adds one that copies.
Term written(const Term& term, Scope scope, Survey& survey);

}  // namespace rise::plain
