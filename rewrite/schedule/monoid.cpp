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
  constexpr std::int64_t ofPicks = 8;
  constexpr std::int64_t ofOthers = 4;
  return stages::commutes(op_) ? ofPrimitives : commutes_ ? ofPicks : ofOthers;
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

Monoid Monoid::withoutFlag() const {
  Monoid result = *this;
  if (nodesOf(op_.results, NodeKind::Check).empty()) result.neutral_ = unlifted(neutral_);
  return result;
}

Monoid Monoid::substituted(Substitution& substitution) const {
  Monoid result = *this;
  result.op_.results = substitution(op_.results);
  return result;
}

std::optional<Picking> asPicking(Graph& graph, const Reduction& reduction) {
  const Operator& source = reduction.op;
  Expr picks = picksRight(graph, source);
  const auto isConstant = [](Expr value) { return constantOf(value).has_value(); };
  if (picks == nullptr || !std::ranges::all_of(reduction.initial, isConstant) ||
      !nodesOf(source.results, NodeKind::Check).empty()) {
    return std::nullopt;
  }
  // A component that is the position itself need not be carried as well.
  Expr position = graph.index(reduction.axis.index());
  std::vector<std::size_t> carried;
  for (std::size_t component = 0; component < source.left.size(); ++component) {
    const bool isUsed = picks->uses(source.left[component]->symbol) || picks->uses(source.right[component]->symbol);
    if (isUsed || reduction.elements[component] != position) carried.push_back(component);
  }
  const auto withPosition = [&](const Exprs& all, Expr last) {
    Exprs kept = mapped(carried, [&](std::size_t component) { return all[component]; });
    kept.push_back(last);
    return kept;
  };
  const ScalarType type =
      graph.facts().proves(atMost(reduction.axis.extent, INT32_MAX)) ? ScalarType::I32 : ScalarType::I64;
  Operator op{withPosition(source.left, graph.variable(Symbol::fresh("a"), type)),
              withPosition(source.right, graph.variable(Symbol::fresh("b"), type))};
  const auto isBefore = [&graph](Expr a, Expr b) { return graph.primitive(Primitive::Less, {a, b}, ScalarType::Bool); };
  Expr picksLeft = applyOperator(graph, {source.left, source.right, {picks}}, source.right, source.left)[0];
  op.results =
      select(graph, graph.ifThenElse(isBefore(op.left.back(), op.right.back()), picks, graph.negation(picksLeft)),
             op.right, op.left);
  const auto restored = [&graph, carried, isBefore, initial = reduction.initial](const Exprs& total) {
    Expr place = graph.primitive(Primitive::Cast, {total.back()}, ScalarType::I64);
    Exprs result = initial;
    for (std::size_t component = 0, next = 0; component < result.size(); ++component) {
      result[component] = next < carried.size() && carried[next] == component
                              ? total[next++]
                              : graph.ifThenElse(isBefore(place, graph.index(0)), initial[component], place);
    }
    return result;
  };
  return Picking{{graph, op, withPosition(reduction.initial, graph.literal(Scalar::ofInteger(type, -1)))},
                 withPosition(reduction.elements, graph.primitive(Primitive::Cast, {position}, type)),
                 restored};
}

Exprs select(Graph& graph, Expr condition, Exprs whenTrue, const Exprs& whenFalse) {
  std::ranges::transform(whenTrue, whenFalse, whenTrue.begin(),
                         [&](Expr a, Expr b) { return graph.ifThenElse(condition, a, b); });
  return whenTrue;
}

}  // namespace rise::stages
