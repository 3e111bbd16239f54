// Reductions and scans in blocks, for stages that have too few points to keep a device busy.
// No block is empty, so the operator needs no neutral element, and the initial value enters once, at the last level.
#include <algorithm>

#include "core/support.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/operators.hpp"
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

Exprs select(Graph& graph, const Condition& condition, Exprs whenTrue, const Exprs& whenFalse) {
  Expr test = graph.test(condition);
  std::ranges::transform(whenTrue, whenFalse, whenTrue.begin(),
                         [&](Expr a, Expr b) { return graph.ifThenElse(test, a, b); });
  return whenTrue;
}

/// The sequential reduction of one block, without the initial value. It passes over what lies beyond the end.
Expr foldOfBlock(const Reduction& whole, const Axis& block, Blocks blocks, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Axis step = graph.axis("k", blockLength);
  const Size index = blocks == Blocks::Adjacent ? block.index() * blockLength + step.index()
                                                : block.index() + step.index() * block.extent;
  const Exprs& totals = whole.op.left;
  // An operator that indexes a table must see only real elements, also where its result is not used.
  const bool canFail = !nodesOf(whole.op.results, NodeKind::Check).empty();
  const Size source = canFail ? min(index, whole.axis.extent - 1) : index;
  const Exprs elements = Substitution(graph, {{whole.axis.symbol, source}})(whole.elements);
  Exprs next = applyOperator(graph, whole.op, totals, elements);
  const auto neutral = neutralOf(graph, whole.op, scheduling.target.floatMode);
  if (!neutral) next = select(graph, equal(step.index(), 0), elements, next);
  return graph.reduce({.axis = step,
                       .grouping = Grouping::Sequential,
                       .op = {totals, {}, select(graph, less(index, whole.axis.extent), next, totals)},
                       .initial = neutral.value_or(whole.initial)});
}

Axis blocksOf(Graph& graph, const Reduction& whole) {
  return graph.axis("block", divideUp(whole.axis.extent, blockLength));
}

/// The same reduction over a stage of its blocks' totals.
Reduction overBlocks(Reduction whole, std::vector<Axis> axes, Blocks blocks, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  axes.push_back(blocksOf(graph, whole));
  const Stage& totals = graph.map("partial", axes, graph.results(foldOfBlock(whole, axes.back(), blocks, scheduling)));
  whole.axis = axes.back() = blocksOf(graph, whole);
  whole.elements = graph.reads(totals, indicesOf(axes), whole.initial);
  return whole;
}

const Stage& sequentialScan(Graph& graph, const std::string& name, Reduction reduction, std::vector<Axis> axes) {
  const Type element = typeOf(reduction.initial);
  axes.push_back(graph.axis("position", reduction.axis.extent));
  reduction.grouping = Grouping::Sequential;
  return graph.add(
      {.kind = StageKind::Scan, .name = name, .axes = axes, .body = {graph.reduce(reduction)}, .element = element});
}

/// The scan of `whole` at each point of `axes`, as a stage with one more axis.
const Stage& blockedScan(const Reduction& whole, std::vector<Axis> axes, int level, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  if (!isLong(whole, level)) return sequentialScan(graph, "carries", whole, axes);
  const auto at = [&, outer = indicesOf(axes)](const Stage& stage, std::vector<Size> indices) {
    indices.insert(indices.begin(), outer.begin(), outer.end());
    return graph.reads(stage, indices, whole.initial);
  };
  std::vector<Axis> blocks = axes;
  blocks.push_back(blocksOf(graph, whole));
  Expr fold = foldOfBlock(whole, blocks.back(), Blocks::Adjacent, scheduling);
  const Stage& local = sequentialScan(graph, "local", *fold->reduction, blocks);

  Reduction totals = whole;
  totals.axis = blocksOf(graph, whole);
  totals.elements = at(local, {totals.axis.index(), blockLength - 1});
  const Stage& carries = blockedScan(totals, axes, level + 1, scheduling);

  axes.push_back(graph.axis("position", whole.axis.extent));
  const Size block = axes.back().index() / blockLength;
  const Exprs carry = select(graph, atLeast(block, 1), at(carries, {block - 1}), whole.initial);
  return graph.map("carries", axes,
                   applyOperator(graph, whole.op, carry, at(local, {block, axes.back().index() % blockLength})));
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
  return schedulePlainly(blockedScan(stage.reduction(), {axes.begin(), axes.end()}, 0, scheduling), scheduling);
}

}  // namespace rise::stages
