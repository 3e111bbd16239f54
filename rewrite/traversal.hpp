// The combinators and traversals of ELEVATE (Hagedorn et al., ICFP 2020), over terms in normal form.
//
// A `fun` and a `let` are no places of their own: traversals pass through them, so that a strategy does not depend on
// how a program is spelled. Parts are visited in one order: a call's functions before its data, and a `let`'s body
// before its value, which puts a pipeline's last stage first.
#pragma once

#include "rewrite/outcome.hpp"

namespace rise::traverse {

/// Applies `s` under any `let`s at the head of the term.
Outcome underLets(const Strategy& s, const Term& term, const Place& place);

/// To every part of the term, to the first that takes it, and to each that takes it.
Outcome all(const Strategy& s, const Term& term, const Place& place);
Outcome one(const Strategy& s, const Term& term, const Place& place);
Outcome some(const Strategy& s, const Term& term, const Place& place);

/// To the body of the function that a call takes.
Outcome body(const Strategy& s, const Term& term, const Place& place);
/// To a call, with its last argument out of sight.
Outcome function(const Strategy& s, const Term& term, const Place& place);
/// To one argument of a call, counted from the last.
Outcome argument(const Strategy& s, std::size_t fromLast, const Term& term, const Place& place);

/// At the first place that takes it, from the outside and from the inside.
Outcome topDown(const Strategy& s, const Term& term, const Place& place);
Outcome bottomUp(const Strategy& s, const Term& term, const Place& place);
/// At every place, which must all take it.
Outcome allTopDown(const Strategy& s, const Term& term, const Place& place);
Outcome allBottomUp(const Strategy& s, const Term& term, const Place& place);

enum class Direction { Down, Up };
/// Once at each place that takes it, one at least. Going down, it also visits the parts of what `s` has made.
Outcome everywhere(const Strategy& s, Direction direction, const Term& term, const Place& place);

/// At the first place where `predicate` holds. A map that a rule or the prelude made only to rearrange is passed over,
/// unless it is the only such place.
Outcome outermost(const Strategy& s, const Strategy& predicate, const Term& term, const Place& place);
Outcome innermost(const Strategy& s, const Strategy& predicate, const Term& term, const Place& place);
/// At the value of each `let` of this name that takes it, one at least.
Outcome named(const Strategy& s, const std::string& name, const Term& term, const Place& place);

}  // namespace rise::traverse
