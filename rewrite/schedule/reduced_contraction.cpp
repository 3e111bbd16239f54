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

/// Whether the component is the position of the element that the operator picks. A block's total then holds only the
/// place in the block.
bool isPickedPosition(Graph& graph, const Reduction& reduction, std::size_t component) {
  return reduction.elements[component] == graph.index(reduction.axis.index()) &&
         picksRight(graph, reduction.op) != nullptr;
}

/// The total of each block at each point. It starts from the block's first element, since none is empty.
const Stage& blockTotals(Graph& graph, const Pairing& pairing, const Axis& block) {
  const Reduction& whole = pairing.reduction;
  std::vector<Axis> axes = pairing.batch;
  axes.insert(axes.end(), {block, pairing.sides[0]});
  // To an operator that picks a side, the repeats of the last element that fill a block make no difference.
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
  for (std::size_t component = 0; component < totals.size(); ++component) {
    if (isPickedPosition(graph, whole, component))
      totals[component] = graph.primitive(Primitive::Cast, {picked}, ScalarType::U8);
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
    ofBlocks.elements = graph.reads(stored, indicesOf(blocks.axes), blocks.body);
    const auto wide = [&](Primitive primitive, const Exprs& operands) {
      return graph.primitive(primitive, operands, ScalarType::I64);
    };
    for (std::size_t component = 0; component < ofBlocks.elements.size(); ++component) {
      if (!isPickedPosition(graph, whole, component)) continue;
      Expr& place = ofBlocks.elements[component];
      place = wide(Primitive::Add, {graph.index(block.index() * blockLength), wide(Primitive::Cast, {place})});
      place = wide(Primitive::Min, {place, graph.index(whole.axis.extent - 1)});
    }
    const Exprs results = resultsAt(graph, pairing, {}, graph.results(graph.reduce(ofBlocks)));
    return schedulePlainly({.axes = pairing.axes(), .body = results, .element = pairing.element}, scheduling);
  };
  return unlessEmpty(paired, scheduling, inBlocks, atMost(words, mostWords));
}

}  // namespace rise::stages
