// The schedule that every stage can fall back on.
#include <algorithm>

#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/phases.hpp"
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
/// Of rows that turn out to be short, a task takes so many.
constexpr std::int64_t thinRows = 64;
/// So many tasks keep a CPU's cores evenly busy.
constexpr double enoughTasks = 64;

bool isWorthVectors(const Stage& stage) {
  const Axis& row = stage.axes.back();
  return stage.kind == StageKind::Map && (isPlainMap(stage) || isContiguous(stage.body, row.symbol));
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
  const bool isThin = stage.axes.size() > 1 && width.constant() && width.offset() < shortestRow && isPlainMap(stage);
  if (!isThin) return inRows(stage, rebuilder, isWorthVectors(stage) && estimate(width) >= cpuLanes ? cpuLanes : 1);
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
  return globalNest(rebuilder, stage.parallelAxes(), [&] { return pointOf(stage, rebuilder); });
}

}  // namespace rise::stages
