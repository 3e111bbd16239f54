// Chooses how reductions and row-wise chains run, from the direction in which they walk through memory.
#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/schedule/passes.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

/// With so many points, a work-item for each keeps a GPU busy.
constexpr double enoughGpuPoints = 1 << 18;
constexpr std::int64_t shortestChain = 8;

/// The axis along which the most arrays that move with the reduction are read closely; of equals, the last.
std::size_t closestAxis(const Pass& pass, std::span<const Axis> axes) {
  const Exprs reads = nodesOf(pass.elements, NodeKind::Read);
  const auto closeReads = mapped(axes, [&](const Axis& axis) {
    return std::ranges::count_if(reads, [&](Expr read) {
      return read->uses(pass.position) && axis.extent != 1 && strideOf(read, axis.symbol) == 1;
    });
  });
  return closeReads.rend() - std::max_element(closeReads.rbegin(), closeReads.rend()) - 1;
}

/// The stage with each reduction inside another one stored by itself, where that one streams along rows of memory.
const Stage& withInnerRowsStored(const Stage& stage, Graph& graph) {
  const Exprs outermost = outermostReductions(stage.body, stage.axes);
  std::map<Expr, Expr> replacements;
  for (Expr inner : nodesOf(stage.body, NodeKind::Reduce)) {
    const auto isAxis = [&](const Symbol& symbol) { return graph.extentOf(symbol).has_value(); };
    if (std::ranges::count(outermost, inner) > 0 || !std::ranges::all_of(inner->free, isAxis)) continue;
    const auto axes = mapped(inner->free, [&](const Symbol& symbol) { return Axis{symbol, *graph.extentOf(symbol)}; });
    const Reduction& reduction = *inner->reduction;
    if (!walksRows(reduction.elements, reduction.axis.symbol, axes)) continue;
    const Exprs results = graph.results(inner);
    const Exprs reads = graph.reads(graph.map("rows", axes, results), indicesOf(axes), results);
    for (std::size_t at = 0; at < results.size(); ++at) replacements[results[at]] = reads[at];
  }
  if (replacements.empty()) return stage;  // NOLINT(*-return-const-ref-*): the graph owns every stage
  return graph.add(
      {.axes = stage.axes, .body = replaceNodes(graph, stage.body, replacements), .element = stage.element});
}

}  // namespace

Term scheduleReduction(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::Map || nodesOf(stage.body, NodeKind::Reduce).empty()) return {};
  auto passes = reductionsOf(withInnerRowsStored(stage, scheduling.graph), scheduling);
  if (!passes) return {};
  const Pass& longest = passes->longest();
  std::vector<Axis>& axes = passes->axes;
  if (volumeOf(axes) == 1 || walksRows(longest.elements, longest.position, axes)) {
    return schedulePasses(*passes, Direction::Rows, scheduling);
  }
  const std::size_t closest = closestAxis(longest, axes);
  const bool isInOrder = closest == axes.size() - 1;
  const bool isStreamed = walksColumns(longest.elements, longest.position, axes[closest].symbol);
  const bool hasManyPoints = volumeOf(axes) >= (scheduling.isGpu() ? enoughGpuPoints : cpuLanes * cpuLanes);
  if (hasManyPoints && isInOrder && !isStreamed) return {};
  if (!scheduling.isGpu() && estimate(axes[closest].extent) < nearStride)
    return schedulePasses(*passes, Direction::Rows, scheduling);

  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[closest], order.back());
  std::swap(axes[closest], axes.back());
  return permute(schedulePasses(*passes, Direction::Columns, scheduling), order);
}

Term scheduleChain(const Stage& stage, const Scheduling& scheduling) {
  const auto chain = chainOf(stage, scheduling);
  if (!chain || chain->row->extent.constant().value_or(shortestChain) < shortestChain) return {};
  if (!walksRows(chain->roots(), chain->row->symbol, chain->axes)) return {};
  return schedulePasses(*chain, Direction::Rows, scheduling);
}

}  // namespace rise::stages
