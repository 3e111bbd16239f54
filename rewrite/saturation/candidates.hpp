// E-matching: the terms of an e-graph that have the shape of a rule's left side.
//
// It only proposes. The rule itself is then applied to each term, by the code that strategies use, so types, bound
// variables, conditions and requirements are judged in one place.
#pragma once

#include "rewrite/matcher.hpp"
#include "rewrite/saturation/snapshot.hpp"

namespace rise::saturation {

/// Takes a term, and says whether it wants more.
using Taker = std::function<bool(NodeId)>;

/// Each choice of e-nodes that the pattern spells out, with the best term where it has a variable. Without a pattern,
/// each e-node of data over its children's best terms. It goes round the e-nodes from the one after `after`, and gives
/// the one at which the taker had enough.
std::optional<NodeId> forEachCandidate(Snapshot& snapshot, const TermPattern* pattern, std::optional<NodeId> after,
                                       const Taker& take);

/// The terms that `normalise` may change: those with a `let` or a component of a tuple at the top.
void forEachUntidy(Snapshot& snapshot, const Taker& take);

}  // namespace rise::saturation
