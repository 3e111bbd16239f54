// Reductions and scans in blocks, for stages that have too few points to keep a device busy.
// No block is empty, so the operator needs no neutral element, and the initial value enters once, at the last level.
#include <algorithm>

#include "core/support.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

constexpr std::int64_t blockLength = 256;
/// One thread takes this many elements in about the time that another kernel would take to start.
constexpr std::int64_t longestUnsplit = 1024;
/// After so many levels of blocks a length that is not known counts as short.
constexpr int levelsOfUnknownLength = 2;
constexpr double enoughGpuThreads = 8192;
constexpr double enoughCpuThreads = 16;

/// Which elements a block takes.
enum class Blocks {
  Adjacent,
  Interleaved,  ///< Neighbouring threads read neighbouring elements. The operator must commute.
};

bool hasFewPoints(std::span<const Axis> axes, const Scheduling& scheduling) {
  return std::ranges::all_of(axes, [](const Axis& axis) { return axis.extent.constant().has_value(); }) &&
         volumeOf(axes) < (scheduling.isGpu() ? enoughGpuThreads : enoughCpuThreads);
}

bool isLong(const Reduction& reduction, int level) {
  const auto length = reduction.axis.extent.constant();
  return reduction.grouping == Grouping::Free && (length ? *length > longestUnsplit : level < levelsOfUnknownLength);
}

Exprs elementsAt(Graph& graph, const Reduction& reduction, const Size& index) {
  return Substitution(graph, {{reduction.axis.symbol, index}})(reduction.elements);
}

/// A sequential reduction along `axis` over the elements at `index`, which passes over those beyond the end.
Expr foldOfBlock(Graph& graph, const Reduction& whole, const Axis& axis, const Size& index, Exprs initial) {
  const Exprs& totals = whole.op.left;
  Exprs steps = applyOperator(graph, whole.op, totals, elementsAt(graph, whole, index));
  Expr isInside = graph.test(less(index, whole.axis.extent));
  for (std::size_t position = 0; position < steps.size(); ++position) {
    steps[position] = graph.ifThenElse(isInside, steps[position], totals[position]);
  }
  return graph.reduce(
      {.axis = axis, .grouping = Grouping::Sequential, .op = {totals, {}, steps}, .initial = std::move(initial)});
}

/// The same reduction over a stage of its blocks' totals.
Reduction overBlocks(const Reduction& whole, std::vector<Axis> axes, Blocks blocks, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Size count = divideUp(whole.axis.extent, blockLength);
  const Axis block = graph.axis("block", count);
  const auto indexOf = [&](const Size& step) {
    return blocks == Blocks::Adjacent ? block.index() * blockLength + step : block.index() + step * count;
  };
  const auto neutral = neutralOf(graph, whole.op, scheduling.target.floatMode);
  const std::int64_t first = neutral ? 0 : 1;
  const Axis step = graph.axis("k", blockLength - first);
  Expr fold = foldOfBlock(graph, whole, step, indexOf(step.index() + first),
                          neutral ? *neutral : elementsAt(graph, whole, indexOf(0)));
  axes.push_back(block);
  const Stage& totals = graph.map("partial", axes, graph.results(fold));

  Reduction result = whole;
  result.axis = axes.back() = graph.axis("block", count);
  result.elements = graph.reads(totals, indicesOf(axes), whole.initial);
  return result;
}

/// The scan of `reduction` at each point of `axes` as a stage. Where it is long, the stage has two more axes: the
/// block, and the position in it.
const Stage& scanStage(Reduction reduction, std::vector<Axis> axes, int level, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Type element = typeOf(reduction.initial);
  Expr fold = nullptr;
  if (isLong(reduction, level)) {
    const Reduction totals = overBlocks(reduction, axes, Blocks::Adjacent, scheduling);
    const Stage& carries = scanStage(totals, axes, level + 1, scheduling);
    const Axis block = graph.axis("block", totals.axis.extent);
    const Size previous = block.index() - 1;
    std::vector<Size> indices = indicesOf(axes);
    if (carries.axes.size() > axes.size() + 1) indices.push_back(previous / blockLength);
    indices.push_back(carries.axes.size() > axes.size() + 1 ? previous % blockLength : previous);
    Exprs initial = graph.reads(carries, indices, reduction.initial);
    for (std::size_t position = 0; position < initial.size(); ++position) {
      initial[position] =
          graph.ifThenElse(graph.test(atLeast(previous, 0)), initial[position], reduction.initial[position]);
    }
    const Axis step = graph.axis("k", blockLength);
    fold = foldOfBlock(graph, reduction, step, block.index() * blockLength + step.index(), initial);
    axes.push_back(block);
  } else {
    reduction.grouping = Grouping::Sequential;
    fold = graph.reduce(std::move(reduction));
  }
  axes.push_back(graph.axis("position", fold->reduction->axis.extent));
  return graph.add({.kind = StageKind::Scan, .name = "carries", .axes = axes, .body = {fold}, .element = element});
}

}  // namespace

Term scheduleBlockedReduction(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::Map || !hasFewPoints(stage.axes, scheduling)) return {};
  Stage last = stage;
  // One at a time, because a reduction may use the result of another.
  while (true) {
    const Exprs reductions = outermostReductions(last.body, last.axes);
    const auto found = std::ranges::find_if(reductions, [](Expr reduce) { return isLong(*reduce->reduction, 0); });
    if (found == reductions.end()) break;
    std::vector<Axis> axes = stage.axes;
    std::erase_if(axes, [&](const Axis& axis) { return !(*found)->uses(axis.symbol); });
    Reduction reduction = *(*found)->reduction;
    const Blocks blocks = scheduling.isGpu() && commutes(reduction.op) ? Blocks::Interleaved : Blocks::Adjacent;
    for (int level = 0; isLong(reduction, level); ++level) reduction = overBlocks(reduction, axes, blocks, scheduling);
    reduction.grouping = Grouping::Sequential;
    last.body = replaceNodes(scheduling.graph, last.body, {{*found, scheduling.graph.reduce(std::move(reduction))}});
  }
  return last.body == stage.body ? Term() : schedulePlainly(last, scheduling);
}

Term scheduleBlockedScan(const Stage& stage, const Scheduling& scheduling) {
  const auto axes = stage.parallelAxes();
  if (stage.kind != StageKind::Scan || !hasFewPoints(axes, scheduling) || !isLong(stage.reduction(), 0)) return {};
  const Stage& blocks = scanStage(stage.reduction(), {axes.begin(), axes.end()}, 0, scheduling);
  return mapAtDepth(static_cast<int>(axes.size()), schedulePlainly(blocks, scheduling),
                    [&](const Term& row) { return joinTiles(row, {&stage.axes.back().extent, 1}); });
}

}  // namespace rise::stages
