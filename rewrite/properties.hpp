// What can be seen of a term in normal form, for the conditions of rules. Each answer errs toward "no".
#pragma once

#include "core/term.hpp"

namespace rise {

/// The primitive that the term calls with all its arguments.
std::optional<Primitive> calledPrimitive(const Term& term);

/// It only picks and arranges the elements of its variables and literals. Of a `fun`: its body does.
bool isLayout(const Term& term);
/// Whether the position is a literal that is sure to lie in the array.
bool isInside(const Term& position, const Term& array);
/// It has no index that could lie outside its array, so it may be computed where nothing asked for it.
bool cannotFail(const Term& term);
/// `generate(n, fun i => i)`
bool isIota(const Term& term);

/// These take a `fun` of two parameters. They know the scalar operators, also component by component on tuples.
/// Floats count as real numbers here: whether their sums may be regrouped is up to the float mode.
bool isAssociative(const Term& op);
bool isCommutative(const Term& op);
/// The `e` for which `op(e, x)` and `op(x, e)` are `x`, or no term.
Term neutralElement(const Term& op);
/// That of a scalar primitive that is associative and commutative.
std::optional<Scalar> neutralElement(Primitive primitive, ScalarType type);

}  // namespace rise
