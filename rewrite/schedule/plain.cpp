// The schedule that every stage can fall back on.
#include <algorithm>

#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/phases.hpp"
#include "rewrite/schedule/pieces.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/assemble.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// The points of a row that make one task on a CPU, where each has no loop of its own.
constexpr std::int64_t chunkLength = 4096;
/// Shorter rows would be mostly tails.
constexpr std::int64_t shortestRow = 64;
constexpr std::int64_t fewestLanes = 4;
constexpr std::int64_t vectorsOfLoop = 4;
/// For one work-item of a GPU. Odd, so that neighbours load from different banks of the cache.
constexpr std::int64_t pointsOfWindow = 7;
/// Of rows that turn out to be short, a task takes so many.
constexpr std::int64_t thinRows = 64;
/// So many tasks keep a CPU's cores evenly busy.
constexpr double enoughTasks = 64;

bool isWorthVectors(const Stage& stage) {
  const Axis& row = stage.axes.back();
  return stage.kind == StageKind::Map && (isPlainMap(stage) || isContiguous(stage.body, row.symbol));
}

/// Whether each read that moves along a row goes on at the same stride into the next.
bool readsOnAcrossRows(const Stage& stage) {
  const Axis& row = stage.axes.back();
  const Symbol& above = stage.axes.end()[-2].symbol;
  return std::ranges::all_of(nodesOf(stage.body, NodeKind::Read), [&](Expr read) {
    return strideOf(read, above) == strideOf(read, row.symbol) * estimate(row.extent);
  });
}

/// Whether a loop runs over a window that slides along the last axis, so that adjacent points load the same elements.
bool hasLongWindow(const Stage& stage) {
  const Symbol& row = stage.axes.back().symbol;
  const Exprs reads = nodesOf(stage.body, NodeKind::Read);
  return isContiguous(stage.body, row) && std::ranges::any_of(nodesOf(stage.body, NodeKind::Reduce), [&](Expr reduce) {
           return std::ranges::any_of(reads, [&](Expr read) {
             return read->uses(row) && coefficientOf(read->sizes.back(), reduce->reduction->axis.symbol) == Size(1);
           });
         });
}

/// `length` points of the last axis from `origin`, which holds an index for every axis.
Term run(const Stage& stage, Rebuilder& rebuilder, std::vector<Size> origin, const Size& length, std::int64_t lanes) {
  Graph& graph = rebuilder.graph();
  const Axis axis = graph.axis("x", roundUp(length, lanes));
  origin.back() = origin.back() + axis.index();
  const Exprs body = bodyAt(graph, stage, origin);
  return cut(pointsInVectors(rebuilder, axis, lanes, body, stage.element), length);
}

Term inRows(const Stage& stage, Rebuilder& rebuilder, std::int64_t lanes) {
  const Size& length = stage.axes.back().extent;
  const auto outer = std::span(stage.axes).first(stage.axes.size() - 1);
  const bool hasLoops = !nodesOf(stage.body, NodeKind::Reduce).empty();
  if (volumeOf(outer) >= enoughTasks) {
    std::vector<Size> origin = indicesOf(outer);
    origin.emplace_back(0);
    const auto wide = [&] {
      return globalNest(rebuilder, outer, [&] { return run(stage, rebuilder, origin, length, lanes); });
    };
    if (length.constant() || hasLoops) return wide();
    const auto rows = [&](std::vector<Size> first) {
      const Axis row = rebuilder.graph().axis("y", thinRows);
      first.back() = first.back() + row.index();
      first.emplace_back(0);
      return loop(rebuilder, Primitive::MapSeq, row, [&] { return run(stage, rebuilder, first, length, lanes); });
    };
    const auto thin = [&] {
      return tiled(rebuilder, outer, std::array{Size(thinRows)}, std::bind_front(globalNest, std::ref(rebuilder)),
                   rows);
    };
    return rebuilder.branch(atLeast(length, shortestRow), wide, thin);
  }
  if (hasLoops && lanes == 1) return globalNest(rebuilder, stage.axes, [&] { return pointOf(stage, rebuilder); });
  const std::int64_t whole = std::max(roundUp(length, lanes).constant().value_or(chunkLength), lanes);
  const Size chunk = std::min(hasLoops ? lanes : chunkLength, whole);
  return tiled(rebuilder, stage.axes, {&chunk, 1}, std::bind_front(globalNest, std::ref(rebuilder)),
               [&](const std::vector<Size>& origin) { return run(stage, rebuilder, origin, chunk, lanes); });
}

Term onCpu(const Stage& stage, Rebuilder& rebuilder) {
  Graph& graph = rebuilder.graph();
  const Size& width = stage.axes.back().extent;
  const bool isThin = stage.axes.size() > 1 && width.constant() && width.offset() < shortestRow && isPlainMap(stage) &&
                      (width.offset() < fewestLanes || readsOnAcrossRows(stage));
  if (!isThin) {
    // Several vectors at once hide the latency of a loop's accumulator.
    const std::int64_t most = isPlainMap(stage) ? cpuLanes : vectorsOfLoop * cpuLanes;
    const bool suits = isWorthVectors(stage) && estimate(width) >= fewestLanes;
    const std::int64_t lanes =
        estimate(width) >= 4 * static_cast<double>(most) ? most : std::min(cpuLanes, powerOfTwoFrom(estimate(width)));
    return inRows(stage, rebuilder, suits ? lanes : 1);
  }
  // The last two axes become one long row.
  const auto joined = std::span(stage.axes).last(2);
  const Stage flat = flattened(graph, stage, stage.axes.size() - 2);
  return mapAtDepth(static_cast<int>(flat.axes.size()) - 1,
                    inRows(flat, rebuilder, isWorthVectors(stage) ? cpuLanes : 1),
                    [&](const Term& row) { return reshaped(graph, row, joined); });
}

}  // namespace

Term schedulePlainly(const Stage& stage, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  if (!scheduling.isGpu() && stage.kind == StageKind::Map && !stage.axes.empty()) return onCpu(stage, rebuilder);
  if (stage.kind == StageKind::Map && !stage.axes.empty() && hasLongWindow(stage)) {
    const Size chunk = pointsOfWindow;
    return tiled(rebuilder, stage.axes, {&chunk, 1}, std::bind_front(globalNest, std::ref(rebuilder)),
                 [&](const std::vector<Size>& origin) { return run(stage, rebuilder, origin, chunk, pointsOfWindow); });
  }
  return globalNest(rebuilder, stage.parallelAxes(), [&] { return pointOf(stage, rebuilder); });
}

}  // namespace rise::stages
