// Matches a pattern against a term, both in normal form, so that no spelling of the term hides it.
//
// `?f(x)` over the pattern's own variables binds `?f` to a function of them, as in Miller's patterns. Beyond those,
// `?g(P)` for any pattern `P` looks for a subterm that matches `P`, and binds `?g` to what stands round it.
#pragma once

#include "rewrite/place.hpp"
#include "syntax/literal.hpp"
#include "types/matching.hpp"

namespace rise {

struct TermPattern {
  Term term;
  /// The free variables that stand for any term, and those that stand for a number of any type.
  std::set<Symbol> variables;
  std::map<Symbol, Numeral> literals;
};

struct Match {
  std::map<Symbol, Term> terms;
  /// The variables whose terms stood in a `fun` or in a side of an `if`, and so were not computed exactly once.
  std::set<Symbol> nested;
  TypeMatcher types;
  /// `let`s that stood between the matched nodes, outermost first. The terms may use them.
  std::vector<Term> lets;
};

/// `known` holds the sizes that are fixed beforehand. The sizes that the match found still need `TypeMatcher::solve`.
std::optional<Match> match(const TermPattern& pattern, const Term& term, const Place& place,
                           const SizeSubstitution& known);

}  // namespace rise
