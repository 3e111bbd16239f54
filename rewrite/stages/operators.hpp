// What can be seen of a reduction's operator, and reductions made from others.
#pragma once

#include "core/target.hpp"
#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// `op(left, right)`
Exprs applyOperator(Graph& graph, const Operator& op, std::span<const Expr> left, std::span<const Expr> right);

/// Whether each component is one commutative primitive, `&&` or `||`, on that component of both sides.
bool commutes(const Operator& op);

/// The value that leaves the other side as it is, where `commutes` holds. For `min` and `max` of floats it is NaN,
/// so there is none where `mode` lets the device assume that no NaN occurs.
std::optional<Exprs> neutralOf(Graph& graph, const Operator& op, FloatMode mode);

/// A choice between the two sides' values of one component, with those replaced. Null for anything else.
Expr rechosen(Graph& graph, Expr choice, const std::map<Expr, Expr>& sides);
/// For an operator that gives one of its sides whole, as that of an arg-min does, when that is the right one. Else
/// null.
Expr picksRight(Graph& graph, const Operator& op);

/// The `Reduce` nodes of `roots` that use no axis or variable of another reduction.
Exprs outermostReductions(std::span<const Expr> roots, std::span<const Axis> axes);

/// `roots` with the outermost reductions that have one extent, and use none of the others, made into one, so that they
/// share a loop and what their elements have in common.
Exprs mergeSiblingReductions(Graph& graph, std::span<const Expr> roots, std::span<const Axis> axes);

}  // namespace rise::stages
