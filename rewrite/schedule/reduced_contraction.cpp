// A reduction over the rows of a contraction, such as the nearest of many long vectors. One work-item computes a block
// of rows as several accumulators of one contraction and reduces them at once, so only the blocks' totals are stored.
#include "rewrite/schedule/monoid.hpp"
#include "rewrite/schedule/pairing.hpp"
#include "rewrite/stages/operators.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

constexpr std::int64_t blockLength = 16;
/// The 32-bit words that the blocks' totals may take.
constexpr std::int64_t mostWords = std::int64_t{1} << 28;

/// The total of each block at each point. It starts from the block's first element, since none is empty.
const Stage& blockTotals(Graph& graph, const Pairing& pairing, const Axis& block) {
  const Reduction& whole = pairing.reduction;
  std::vector<Axis> axes = pairing.batch;
  axes.insert(axes.end(), {block, pairing.sides[0]});
  // To an operator that picks a side, the repeats of the last element that fill a block make no difference. It can also
  // pick the place in the block, from which positions follow.
  Expr picks = picksRight(graph, whole.op);
  const auto number = [&](std::int64_t place) { return graph.literal(Scalar::ofInteger(ScalarType::I32, place)); };
  Expr picked = number(0);
  Exprs totals;
  for (std::int64_t place = 0; place < blockLength; ++place) {
    const Size index = block.index() * blockLength + place;
    const Exprs elements =
        Substitution(graph, {{whole.axis.symbol, min(index, whole.axis.extent - 1)}})(whole.elements);
    if (place == 0) {
      totals = elements;
      continue;
    }
    if (picks != nullptr) {
      Expr isBetter = applyOperator(graph, {whole.op.left, whole.op.right, {picks}}, totals, elements)[0];
      picked = graph.ifThenElse(isBetter, number(place), picked);
    }
    const Exprs next = applyOperator(graph, whole.op, totals, elements);
    totals = picks != nullptr ? next : select(graph, graph.test(less(index, whole.axis.extent)), next, totals);
  }
  for (std::size_t component = 0; picks != nullptr && component < totals.size(); ++component) {
    if (whole.elements[component] != graph.index(whole.axis.index())) continue;
    const auto wide = [&](Primitive primitive, const Exprs& operands) {
      return graph.primitive(primitive, operands, ScalarType::I64);
    };
    Expr position = wide(Primitive::Add, {graph.index(block.index() * blockLength), wide(Primitive::Cast, {picked})});
    totals[component] = wide(Primitive::Min, {position, graph.index(whole.axis.extent - 1)});
  }
  return graph.map("blocks", axes, mergeSiblingReductions(graph, totals, axes));
}

}  // namespace

Term scheduleReducedContraction(const PairedStage& paired, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Pairing& pairing = paired.pairing;
  const Reduction& whole = pairing.reduction;
  if (whole.grouping != Grouping::Free || !nodesOf(whole.op.results, NodeKind::Check).empty()) return {};
  const Axis block = graph.axis("block", divideUp(whole.axis.extent, blockLength));
  const Stage& blocks = blockTotals(graph, pairing, block);
  if (outermostReductions(blocks.body, blocks.axes).size() != 1) return {};
  Size words = wordsOf(blocks.body);
  for (const Axis& axis : blocks.axes) words = words * axis.extent;

  const auto inBlocks = [&] {
    const Term contracted = scheduleContraction(blocks, scheduling);
    const Stage& stored = storeIn(Primitive::ToGlobal, "blocks",
                                  contracted ? contracted : schedulePlainly(blocks, scheduling), scheduling.rebuilder);
    Reduction ofBlocks = whole;
    ofBlocks.axis = block;
    ofBlocks.elements = graph.reads(stored, indicesOf(blocks.axes), whole.initial);
    const Exprs results = resultsAt(graph, pairing, {}, graph.results(graph.reduce(ofBlocks)));
    return schedulePlainly({.axes = pairing.axes(), .body = results, .element = pairing.element}, scheduling);
  };
  return unlessEmpty(paired, scheduling, inBlocks, atMost(words, mostWords));
}

}  // namespace rise::stages
