// The schedule that every stage can fall back on.
#include <algorithm>

#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/assemble.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

/// The points of a row that make one task on a CPU, where each has no loop of its own.
constexpr std::int64_t chunkLength = 4096;
/// So many tasks keep a CPU's cores evenly busy.
constexpr double enoughTasks = 64;

bool isWorthVectors(const Stage& stage) {
  const Axis& row = stage.axes.back();
  return stage.kind == StageKind::Map && estimate(row.extent) >= cpuLanes &&
         (isPlainMap(stage) || isContiguous(stage.body, row.symbol));
}

/// `length` points of the last axis from `origin`, which holds an index for every axis.
Term run(const Stage& stage, Rebuilder& rebuilder, std::vector<Size> origin, const Size& length, std::int64_t lanes) {
  Graph& graph = rebuilder.graph();
  const Axis axis = graph.axis("x", roundUp(length, lanes));
  origin.back() = origin.back() + axis.index();
  const Exprs body = bodyAt(graph, stage, origin);
  return cut(pointsInVectors(rebuilder, axis, lanes, body, stage.element), length);
}

Term onCpu(const Stage& stage, Rebuilder& rebuilder) {
  const std::int64_t lanes = isWorthVectors(stage) ? cpuLanes : 1;
  const Size& length = stage.axes.back().extent;
  const auto outer = std::span(stage.axes).first(stage.axes.size() - 1);
  if (volumeOf(outer) >= enoughTasks) {
    std::vector<Size> origin = indicesOf(outer);
    origin.emplace_back(0);
    return globalNest(rebuilder, outer, [&] { return run(stage, rebuilder, origin, length, lanes); });
  }
  const bool hasLoops = !nodesOf(stage.body, NodeKind::Reduce).empty();
  if (hasLoops && lanes == 1) return globalNest(rebuilder, stage.axes, [&] { return pointOf(stage, rebuilder); });
  const std::int64_t whole = std::max(roundUp(length, lanes).constant().value_or(chunkLength), lanes);
  const Size chunk = std::min(hasLoops ? lanes : chunkLength, whole);
  return tiled(rebuilder, stage.axes, {&chunk, 1}, std::bind_front(globalNest, std::ref(rebuilder)),
               [&](const std::vector<Size>& origin) { return run(stage, rebuilder, origin, chunk, lanes); });
}

}  // namespace

Term schedulePlainly(const Stage& stage, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  if (!scheduling.isGpu() && stage.kind == StageKind::Map && !stage.axes.empty()) return onCpu(stage, rebuilder);
  return globalNest(rebuilder, stage.parallelAxes(), [&] { return pointOf(stage, rebuilder); });
}

}  // namespace rise::stages
