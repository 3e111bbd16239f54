// The rules on binders and literals, which no pattern can say because patterns see through them.
// Each takes a term in normal form and gives one.
#pragma once

#include "rewrite/normal_form.hpp"
#include "rewrite/outcome.hpp"

namespace rise {

/// Applies what can be applied, and copies each `let` of a layout to its uses. No work is repeated.
Term beta(const Term& term, const KeptNames& kept);
/// Copies the value of each `let` of this name to its uses, so that each computes it anew.
Outcome inlineLets(const Term& term, const std::string& name, const KeptNames& kept);

/// Moves what a call's functions compute without their parameters to `let`s in front of the call.
Outcome letOut(const Term& term, const KeptNames& kept);
/// Copies the `let`s round a call into those of its functions that use them.
Outcome letIn(const Term& term, const Place& place, const KeptNames& kept);

/// `[a, b, c][1]` becomes `b`.
Outcome indexLiteral(const Term& term, const Place& place, const KeptNames& kept);

}  // namespace rise
