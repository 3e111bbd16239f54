#include "rewrite/schedule/monoid.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/stages/operators.hpp"

namespace rise::stages {
namespace {

/// Unlike `bool`, it has vectors in memory.
constexpr ScalarType flagType = ScalarType::I32;

}  // namespace

Monoid::Monoid(Graph& graph, const Operator& op, FloatMode mode)
    : graph_(&graph), op_(op), commutes_(stages::commutes(op)) {
  if (const auto known = neutralOf(graph, op, mode)) {
    neutral_ = *known;
    return;
  }
  neutral_ = mapped(op.left, [&](Expr side) { return graph.zero(side->type); });
  neutral_.push_back(graph.zero(flagType));
}

std::int64_t Monoid::bytes() const {
  std::int64_t total = 0;
  for (Expr component : neutral_) total += bytesOf(component->type);
  return total;
}

// NVIDIA's compiler takes exponential time over a long chain of choices in a loop.
std::int64_t Monoid::mostInARow() const {
  constexpr std::int64_t ofPrimitives = 32;
  constexpr std::int64_t ofOthers = 4;
  return commutes_ ? ofPrimitives : ofOthers;
}

Exprs Monoid::lifted(Exprs element) const {
  if (isFlagged()) element.push_back(graph_->literal(Scalar::ofInteger(flagType, 1)));
  return element;
}

Exprs Monoid::unlifted(Exprs value) const {
  value.resize(op_.left.size());
  return value;
}

Exprs Monoid::combined(const Exprs& left, const Exprs& right) const {
  Graph& graph = *graph_;
  if (!isFlagged()) return applyOperator(graph, op_, left, right);
  std::map<Symbol, Expr> operands;
  for (std::size_t component = 0; component < op_.left.size(); ++component) {
    operands[op_.left[component]->symbol] = left[component];
    operands[op_.right[component]->symbol] = right[component];
  }
  Substitution applied(graph, {}, std::move(operands));
  const auto holds = [&](const Exprs& value) {
    return graph.primitive(Primitive::NotEqual, {value.back(), neutral_.back()}, ScalarType::Bool);
  };
  applied.guardChecks(graph.ifThenElse(holds(left), holds(right), graph.zero(ScalarType::Bool)));
  const Exprs both = select(graph, holds(left), lifted(applied(op_.results)), right);
  Exprs result = select(graph, holds(right), both, left);
  result.back() = graph.ifThenElse(holds(right), right.back(), left.back());
  return result;
}

Exprs Monoid::masked(const Condition& condition, const Exprs& value) const {
  if (!isFlagged()) return select(*graph_, graph_->test(condition), value, neutral_);
  Exprs result = value;
  result.back() = graph_->ifThenElse(graph_->test(condition), value.back(), neutral_.back());
  return result;
}

bool Monoid::usesAny(std::span<const Axis> axes) const {
  return std::ranges::any_of(axes, [&](const Axis& axis) {
    return std::ranges::any_of(op_.results, [&](Expr result) { return result->uses(axis.symbol); });
  });
}

Monoid Monoid::substituted(Substitution& substitution) const {
  Monoid result = *this;
  result.op_.results = substitution(op_.results);
  return result;
}

Exprs select(Graph& graph, Expr condition, Exprs whenTrue, const Exprs& whenFalse) {
  std::ranges::transform(whenTrue, whenFalse, whenTrue.begin(),
                         [&](Expr a, Expr b) { return graph.ifThenElse(condition, a, b); });
  return whenTrue;
}

}  // namespace rise::stages
