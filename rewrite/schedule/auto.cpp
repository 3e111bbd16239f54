// The default strategy: the stage graph, fused, with the first schedule that accepts each stage that must be stored.
#include <algorithm>

#include "core/support.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/schedule/schedule.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/assemble.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise {
namespace {

using namespace stages;

constexpr auto schedules = std::to_array<Schedule>({
    scheduleContraction,
    scheduleAllPairs,
    scheduleReduction,
    scheduleChain,
    scheduleScan,
    scheduleHistogram,
    scheduleSlices,
    schedulePhases,
    scheduleStencil,
    scheduleTransposition,
    schedulePointwise,
});

Term schedule(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind == StageKind::Turned) {
    const Stage& scan = *stage.body[0]->stage;
    const auto placeInScan = [&](const Axis& axis) {
      return static_cast<int>(std::ranges::find(scan.axes, axis.symbol, &Axis::symbol) - scan.axes.begin());
    };
    return permute(schedule(scan, scheduling), mapped(stage.axes, placeInScan));
  }
  for (const Schedule candidate : schedules) {
    if (Term term = candidate(stage, scheduling)) return term;
  }
  return schedulePlainly(stage, scheduling);
}

Term store(const Term& term) {
  return calledPrimitive(term) == Primitive::ToGlobal ? term : build::call(Primitive::ToGlobal, {term});
}

/// Whether all the work is in low-level code, and what stands around it only arranges its results.
bool isLowered(const Pipeline& pipeline) {
  bool hasLowLevelCode = false;
  for (const Stage* stage : pipeline.stages) {
    if (stage->kind == StageKind::Opaque && !stage->term.contains(Level::Low)) return false;
    hasLowLevelCode = hasLowLevelCode || stage->kind == StageKind::Opaque;
    if (!std::ranges::all_of(stage->body, [](Expr node) { return node->is(NodeKind::Read); })) return false;
  }
  return hasLowLevelCode;
}

}  // namespace

Term scheduleAutomatically(const Term& term, const Facts& facts, const Target& target) {
  Graph graph(facts);
  const auto pipeline = pipelineOf(graph, term, target.floatMode, ShortAxes::Unroll);
  if (!pipeline || isLowered(*pipeline)) return term;
  const auto compute = [&](const Stage& stage, Rebuilder& rebuilder) {
    return schedule(stage, {target, *pipeline, graph, rebuilder});
  };
  const auto recurse = [&](const Term& part, const Facts& known) { return scheduleAutomatically(part, known, target); };
  return assemble(graph, *pipeline,
                  {compute, recurse, store, target.kind == DeviceKind::Gpu ? scatterInParallel : nullptr});
}

}  // namespace rise
