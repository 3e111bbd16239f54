// An associative operator with a neutral element, so that a schedule can round its loops up to whole tiles.
#pragma once

#include "core/target.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {

/// Where no neutral element is known, each value gets a last component that says whether it holds anything.
class Monoid {
 public:
  Monoid(Graph& graph, const Operator& op, FloatMode mode);
  /// For an operator that is known to commute and to have this neutral element.
  Monoid(Graph& graph, Operator op, Exprs neutral)
      : graph_(&graph), op_(std::move(op)), neutral_(std::move(neutral)), commutes_(true) {}

  const Exprs& neutral() const { return neutral_; }
  bool commutes() const { return commutes_; }
  /// The size of one value.
  std::int64_t bytes() const;
  /// How many applications of the operator may be written out one after another.
  std::int64_t mostInARow() const;
  /// What the operator computes, and so all that it reads besides its operands.
  const Exprs& definition() const { return op_.results; }

  /// A value of the source's operator as one of the monoid, and back.
  Exprs lifted(Exprs element) const;
  Exprs unlifted(Exprs value) const;
  Exprs combined(const Exprs& left, const Exprs& right) const;
  /// `initial op total` as a value of the source's operator.
  Exprs finished(const Exprs& initial, const Exprs& total) const { return unlifted(combined(lifted(initial), total)); }
  /// `value` where the condition holds, and the neutral element elsewhere.
  Exprs masked(const Condition& condition, const Exprs& value) const;
  /// Whether the operator depends on any of these.
  bool usesAny(std::span<const Axis> axes) const;
  /// For those who never combine with the neutral element, which may then be any value. An operator that checks indices
  /// keeps its flag, since it could fail on such a value.
  Monoid withoutFlag() const;
  /// The same monoid with the operator's other variables replaced.
  Monoid substituted(Substitution& substitution) const;

 private:
  bool isFlagged() const { return neutral_.size() > op_.left.size(); }

  Graph* graph_;
  Operator op_;
  Exprs neutral_;
  bool commutes_;
};

/// A reduction that picks one of its elements, in a form that commutes: each value carries its position, which says
/// which of two came first. The initial value stands before all others, and so is neutral.
struct Picking {
  Monoid monoid;
  Exprs elements;
  /// The source's result from a total.
  std::function<Exprs(const Exprs& total)> restored;
};
/// Nothing where the operator does more than pick, or the initial value is not a constant.
std::optional<Picking> asPicking(Graph& graph, const Reduction& reduction);

/// An `if` for each scalar.
Exprs select(Graph& graph, Expr condition, Exprs whenTrue, const Exprs& whenFalse);

}  // namespace rise::stages
