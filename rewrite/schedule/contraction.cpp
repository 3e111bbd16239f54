#include "rewrite/schedule/contraction.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// With more operands or accumulators than this, a tile of registers would hold too few points.
constexpr std::int64_t mostWords = 64;

/// A reduction of reductions under one operator as a single one, as a convolution's channels and window are.
Reduction flattened(Graph& graph, const Reduction& outer, FloatMode mode) {
  const bool isNested = outer.grouping == Grouping::Free && outer.elements[0]->is(NodeKind::Result) &&
                        outer.elements == graph.results(outer.elements[0]->operands[0]);
  if (!isNested) return outer;
  const Reduction inner = flattened(graph, *outer.elements[0]->operands[0]->reduction, mode);
  if (inner.grouping != Grouping::Free || neutralOf(graph, inner.op, mode) != inner.initial ||
      applyOperator(graph, inner.op, outer.op.left, outer.op.right) != outer.op.results) {
    return outer;
  }
  Reduction both = outer;
  const std::array axes = {outer.axis, inner.axis};
  both.axis = graph.axis("k", pointCount(axes));
  both.elements = Substitution(graph, bindAxes(axes, indicesAt(graph, axes, both.axis.index())))(inner.elements);
  return both;
}

/// The read's last dimension that follows this axis, counted from 1, or 0 where there is none.
std::ptrdiff_t depthOf(const Axis& axis, Expr read) {
  const auto follows = [&](const Size& index) { return mentions(index, axis.symbol); };
  return read->sizes.rend() - std::ranges::find_if(read->sizes.rbegin(), read->sizes.rend(), follows);
}

/// The point at which a row and a column cross, or the nearest real one.
SizeSubstitution crossing(const Pairing& pairing, const Size& row, const Size& column) {
  const std::vector<Axis>& sides = pairing.sides;
  return {{sides[0].symbol, min(row, sides[0].extent - 1)}, {sides[1].symbol, min(column, sides[1].extent - 1)}};
}

}  // namespace

std::optional<Contraction> contractionOf(Graph& graph, const Pairing& pairing) {
  const Axis& axis = pairing.reduction.axis;
  Contraction contraction{.step = stepOf(graph, pairing.reduction)};
  for (const std::size_t side : {1, 0}) {
    std::vector<Axis> allowed = pairing.batch;
    allowed.insert(allowed.end(), {pairing.sides[side], axis});
    std::map<Expr, Expr> replacements;
    for (Expr operand : operandsOf(contraction.step, axis.symbol, allowed)) {
      // What follows neither side goes with the rows.
      if (side == 1 && !operand->uses(pairing.sides[side].symbol)) continue;
      contraction.operands[side].push_back(operand);
      contraction.variables[side].push_back(replacements[operand] = graph.variable(Symbol::fresh("x"), operand->type));
    }
    if (replacements.empty()) return std::nullopt;
    contraction.step = replaceNodes(graph, contraction.step, replacements);
  }
  const auto isLeft = [&](Expr node) {
    return node->is(NodeKind::Reduce) || (node->is(NodeKind::Read) && node->uses(axis.symbol));
  };
  if (std::ranges::any_of(nodesOf(contraction.step), isLeft)) return std::nullopt;
  return contraction;
}

bool liesAlong(const Exprs& operands, const Axis& axis, const Axis& other) {
  return std::ranges::any_of(nodesOf(operands, NodeKind::Read), [&](Expr read) {
    return depthOf(other, read) > 0 && depthOf(axis, read) > depthOf(other, read);
  });
}

Exprs initialOfTile(Graph& graph, const Pairing& pairing, const Lines& lines) {
  Exprs initial;
  for (const Line& row : lines[0]) {
    for (const Line& column : lines[1]) {
      Substitution at(graph, crossing(pairing, row.index, column.index));
      std::ranges::copy(at(pairing.reduction.initial), std::back_inserter(initial));
    }
  }
  return initial;
}

Exprs foldTile(Graph& graph, const Pairing& pairing, const Contraction& contraction, const Axis& axis,
               const Size& first, const Lines& lines, Exprs initial) {
  Operator op;
  for (const Line& row : lines[0]) {
    for (const Line& column : lines[1]) {
      std::map<Symbol, Expr> variables;
      for (const auto& [side, line] : {std::pair{0, &row}, {1, &column}}) {
        for (std::size_t position = 0; position < line->operands.size(); ++position) {
          variables[contraction.variables[side][position]->symbol] = line->operands[position];
        }
      }
      for (Expr total : pairing.reduction.op.left) {
        op.left.push_back(variables[total->symbol] = graph.variable(Symbol::fresh("a"), total->type));
      }
      SizeSubstitution point = crossing(pairing, row.index, column.index);
      point.emplace(pairing.reduction.axis.symbol, first + axis.index());
      std::ranges::copy(Substitution(graph, point, variables)(contraction.step), std::back_inserter(op.results));
    }
  }
  return graph.results(
      graph.reduce({.axis = axis, .grouping = Grouping::Sequential, .op = op, .initial = std::move(initial)}));
}

Term scheduleContraction(const Stage& stage, const Scheduling& scheduling) {
  auto paired = asContraction(scheduling.graph, stage);
  if (!paired) return {};
  Pairing& pairing = paired->pairing;
  pairing.reduction = flattened(scheduling.graph, pairing.reduction, scheduling.target.floatMode);
  const auto contraction = contractionOf(scheduling.graph, pairing);
  if (!contraction || std::max({wordsOf(contraction->operands[0]), wordsOf(contraction->operands[1]),
                                wordsOf(contraction->step)}) > mostWords) {
    return {};
  }
  return unlessEmpty(*paired, scheduling, [&] {
    return (scheduling.isGpu() ? contractOnGpu : contractOnCpu)(pairing, *contraction, scheduling);
  });
}

}  // namespace rise::stages
