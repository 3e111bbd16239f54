// Pointwise stages and gathers on a GPU. Memory needs more bytes in flight than one scalar for each work-item, and
// taking all points as one row makes the stage's shape irrelevant, however thin or odd it is.
#include <algorithm>

#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr int vectorBytes = 16;
constexpr std::int64_t groupSize = 256;
constexpr std::int64_t wideGroup = 128;
constexpr std::int64_t thinGroup = 8;
constexpr std::int64_t pointsPerItem = 4;
/// With fewer points than this for each compute unit, one point each keeps more of the device busy.
constexpr double fewPoints = 2048;

/// As many as fill one access of the widest type that the stage reads or writes.
std::int64_t lanesFor(const Stage& stage) {
  int widest = 1;
  for (const Exprs& nodes : {stage.body, nodesOf(stage.body, NodeKind::Read)}) {
    for (Expr node : nodes) widest = std::max(widest, bytesOf(node->type));
  }
  return vectorBytes / widest;
}

bool suitsVectors(const Stage& stage) {
  const auto hasVectors = [](Expr node) { return node->type != ScalarType::F16; };
  return canJoinLanes(stage.element) && std::ranges::all_of(stage.body, hasVectors) &&
         std::ranges::all_of(nodesOf(stage.body, NodeKind::Read), hasVectors) &&
         isContiguous(stage.body, stage.axes.back().symbol) && nodesOf(stage.body, NodeKind::Check).empty();
}

Term inVectors(const Stage& stage, Graph& graph, Rebuilder& rebuilder) {
  const std::int64_t lanes = lanesFor(stage);
  const Axis point = graph.axis("point", roundUp(pointCount(stage.axes), lanes));
  const Exprs body = bodyAt(graph, stage, indicesAt(graph, stage.axes, point.index()));
  return joinLanes(vectorLoop(rebuilder, MapGlobal, point, lanes, body, stage.element, {0}));
}

/// Neighbouring work-items take adjacent points, and each loads all of its points before it stores one.
Term interleaved(const Stage& stage, const Scheduling& scheduling, std::int64_t each) {
  Graph& graph = scheduling.graph;
  Rebuilder& rebuilder = scheduling.rebuilder;
  const std::int64_t items =
      std::min(tunable(scheduling.target, "pointwise.items", groupSize, {64, 128, 256, 512, 1024}),
               scheduling.target.workGroupSize);
  const Axis block = graph.axis("block", divideUp(pointCount(stage.axes), items * each));
  const Axis point = graph.axis("point", items * each);
  const Exprs body = bodyAt(graph, stage, indicesAt(graph, stage.axes, block.index() * point.extent + point.index()));
  const Term blocks = groupNest(rebuilder, items, {&block, 1}, [&] {
    Term points = loop(rebuilder, MapLocal, point, [&] { return rebuilder.build(body, stage.element); }, {0});
    return each == 1 ? points : build::map(build::call(ToPrivate, {points}), std::identity(), MapLocal, {0});
  });
  return build::call(Join, {blocks});
}

/// Dividing by a length that only the run knows is slow, so a work-item takes one column of a few rows instead, in a
/// work-group whose shape suits the width.
Term byColumns(const Stage& stage, Graph& graph, Rebuilder& rebuilder, std::int64_t each) {
  const std::array<Size, 2> tile = {each, 1};
  const auto column = [&](const std::vector<Size>& origin) {
    const Axis row = graph.axis("y", each);
    std::vector<Size> indices = origin;
    indices.end()[-2] = indices.end()[-2] + row.index();
    const Exprs body = bodyAt(graph, stage, indices);
    const Term points = loop(rebuilder, MapSeqUnroll, row, [&] { return rebuilder.build(body, stage.element); });
    return build::call(Split, {1}, {build::map(build::call(ToPrivate, {points}), std::identity(), MapSeqUnroll)});
  };
  const auto inGroupsOf = [&](std::int64_t width) {
    return build::call(WithLocalSize, {width, groupSize / width, 1},
                       {tiled(rebuilder, stage.axes, tile, std::bind_front(globalNest, std::ref(rebuilder)), column)});
  };
  return rebuilder.branch(
      atLeast(stage.axes.back().extent, wideGroup), [&] { return inGroupsOf(wideGroup); },
      [&] { return inGroupsOf(thinGroup); });
}

}  // namespace

Term schedulePointwise(const Stage& stage, const Scheduling& scheduling) {
  if (!scheduling.isGpu() || stage.kind != StageKind::Map || stage.axes.empty()) return {};
  if (!nodesOf(stage.body, NodeKind::Reduce).empty()) return {};
  const bool isSmall = pointCount(stage.axes).constant() &&
                       volumeOf(stage.axes) < fewPoints * static_cast<double>(scheduling.target.computeUnits);
  if (isSmall) return {};
  const bool isLight = stage.body.size() <= pointsPerItem;
  const auto each = [&] {
    return tunable(scheduling.target, "pointwise.points", isLight ? pointsPerItem : 1, {1, 2, 4, 8});
  };
  const auto isKnown = [](const Axis& axis) { return axis.extent.constant().has_value(); };
  if (!std::ranges::all_of(std::span(stage.axes).subspan(1), isKnown)) {
    return byColumns(stage, scheduling.graph, scheduling.rebuilder, each());
  }
  if (Term records = scheduleRecords(stage, scheduling)) return records;
  const Term points = suitsVectors(stage) && isLight ? inVectors(stage, scheduling.graph, scheduling.rebuilder)
                                                     : interleaved(stage, scheduling, each());
  return reshaped(scheduling.graph, points, stage.axes);
}

}  // namespace rise::stages
