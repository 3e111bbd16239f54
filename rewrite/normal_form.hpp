// Normal forms of terms, in which every spelling of a computation looks the same. Each takes linear time in its result.
#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "core/term.hpp"

namespace rise {

/// Names of `let`s that a normal form keeps as they are written, with the `let`s inside their values left there.
using KeptNames = std::set<std::string>;

/// Applies every function that can be applied, keeping sharing: an argument becomes a `let`. In the result
/// - every primitive has all its arguments, and each function among them is a `fun` for each of its parameters;
/// - no other `fun` is left, unless the term itself is a function, and no tuple is built only to be taken apart;
/// - a `let` binds data that is not `isAtomic`, and stands at the head of the term, of a `fun`, of a side of an `if`
///   or of the argument of `withLocalSize`;
/// - every binder is a fresh symbol.
Term betaNormalise(const Term& term, const KeptNames& kept = {});

/// A variable, a literal, a size, or a component of one: it costs nothing to repeat.
bool isAtomic(const Term& term);

struct Uses {
  int count = 0;
  /// One of them lies in a `fun` that the variable's binder is outside of, so it may run many times.
  bool underLambda = false;
  /// One of them lies in a side of an `if`, or in a `withLocalSize`, that the binder is outside of.
  bool underBranch = false;
};
/// Of each variable of a term that `betaNormalise` made, not counting uses by `let`s that are themselves unused.
std::unordered_map<Symbol, Uses> countUses(const Term& term);

/// `betaNormalise`, then unused `let`s go, and one that is used once, outside any `fun`, moves to its use.
/// Where its name is kept it arrives there as a label: `let x = e in x`.
Term normalise(const Term& term, const KeptNames& kept = {});

/// The term inside any labels.
const Term& unlabelled(const Term& term);

}  // namespace rise
