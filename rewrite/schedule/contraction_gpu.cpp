// Chooses the tiles of a contraction on a GPU.
#include <algorithm>
#include <cmath>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/tile_kernel.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// A work-item's registers for accumulators, for those and the operands of one step, and for the next slab.
constexpr std::int64_t accumulatorRegisters = 64;
constexpr std::int64_t stepRegisters = 144;
constexpr std::int64_t slabRegisters = 36;
constexpr std::int64_t deepestSlab = 16;
/// The words of a slab that is worth its two barriers.
constexpr std::int64_t smallestSlab = 1024;
constexpr std::int64_t mostWordsOfCopies = 8;
constexpr std::int64_t fewestItems = 64;
constexpr std::int64_t longestSide = 256;
/// The work-items that keep a compute unit busy.
constexpr std::int64_t itemsPerUnit = 512;
constexpr std::int64_t shortestPart = 128;
/// Large tiles are worth cutting a reduction into parts of this length.
constexpr std::int64_t longPart = 1024;
/// The multiply-adds from which a narrow rim of tiles is worth kernels of its own.
constexpr double workOfRims = 1e10;
constexpr std::int64_t rimsInTile = 8;
/// A longer float sum would lose accuracy.
constexpr std::int64_t longestPart = 16384;

constexpr TileShape largeTiles = {.items = {8, 16}, .perItem = {8, 8}};
constexpr TileShape smallTiles = {.items = {16, 16}, .perItem = {4, 4}};

std::int64_t roundedUp(const Size& extent) { return powerOfTwoUpTo(2 * std::llround(estimate(extent)) - 1); }

/// By side, the registers that the operands of one line take.
using Words = std::vector<std::int64_t>;

void fitRegisters(TileShape& shape, const Words& words, std::int64_t accumulators) {
  auto& perItem = shape.perItem;
  while (perItem[0] * perItem[1] > 1) {
    const std::int64_t totals = accumulators * perItem[0] * perItem[1];
    const std::array loads = {words[0] * perItem[0], words[1] * perItem[1]};
    if (totals <= accumulatorRegisters && totals + loads[0] + loads[1] <= stepRegisters) break;
    perItem[perItem[1] == 1 || (perItem[0] > 1 && loads[0] >= loads[1]) ? 0 : 1] /= 2;
  }
}

/// Work-items go to the other side from one that is too short for them, or that has much more to load.
void fitSides(TileShape& shape, const Words& words, const Pairing& pairing) {
  const auto lengths = mapped(pairing.sides, [](const Axis& side) { return roundedUp(side.extent); });
  for (const std::size_t side : {0, 1}) {
    const std::size_t other = 1 - side;
    const auto canGrow = [&] { return shape.lines(other) < std::min(lengths[other], longestSide); };
    const auto isHeavy = [&] {
      return words[side] > words[other] && words[side] * shape.lines(side) >= 2 * words[other] * shape.lines(other);
    };
    while (shape.lines(side) > lengths[side] || (shape.items[side] > 1 && isHeavy() && canGrow())) {
      const bool movesItems = shape.items[side] > 1 && (shape.perItem[side] <= wordsOfRun || isHeavy());
      (movesItems ? shape.items : shape.perItem)[side] /= 2;
      if (movesItems && canGrow()) shape.items[other] *= 2;
    }
  }
}

/// A small result is spread over enough work-items to load its slabs.
void fillGroup(TileShape& shape) {
  while (shape.groupSize() < fewestItems && shape.perItem[0] * shape.perItem[1] > 1) {
    const std::size_t side = shape.perItem[0] >= shape.perItem[1] ? 0 : 1;
    shape.perItem[side] /= 2;
    shape.items[side] *= 2;
  }
}

/// The shape cut down to the registers that the step needs, to the sides' lengths and to the device.
TileShape fitted(TileShape shape, const Pairing& pairing, const Contraction& contraction, const Target& target) {
  const Words words = mapped(contraction.operands, wordsOf);
  fitRegisters(shape, words, wordsOf(contraction.step));
  fitSides(shape, words, pairing);
  fillGroup(shape);
  const auto slabWords = [&](std::int64_t padding) {
    return words[0] * (shape.lines(0) + padding) + words[1] * (shape.lines(1) + padding);
  };
  // The last, short slab has local memory of its own.
  const std::int64_t localWords = target.localMemoryBytes / 8;
  while (shape.groupSize() > 1 && (shape.groupSize() > target.workGroupSize || slabWords(wordsOfRun) > localWords)) {
    *std::ranges::max_element(shape.items) /= 2;
  }
  shape.depth = powerOfTwoUpTo(std::min(
      {slabRegisters * shape.groupSize() / slabWords(0), localWords / slabWords(wordsOfRun),
       tunable(target, "contraction.depth", std::max(deepestSlab, smallestSlab / slabWords(0)), {4, 8, 16, 32}),
       roundedUp(pairing.reduction.axis.extent)}));
  return shape;
}

TileShape tuned(const TileShape& usual, const Target& target) {
  return {.items = {tunable(target, "contraction.itemsDown", usual.items[0], {4, 8, 16, 32}),
                    tunable(target, "contraction.itemsAcross", usual.items[1], {4, 8, 16, 32})},
          .perItem = {tunable(target, "contraction.rows", usual.perItem[0], {2, 4, 8, 16}),
                      tunable(target, "contraction.columns", usual.perItem[1], {2, 4, 8, 16})}};
}

/// A last row or column of tiles that is nearly empty takes as long as a full one, and can cost a whole wave of
/// work-groups. So the points in it are a thin contraction of their own. No term where there is no such rim.
Term withRimApart(const Pairing& pairing, const TileShape& shape, const Scheduling& scheduling) {
  Graph& graph = scheduling.graph;
  const Size& length = pairing.reduction.axis.extent;
  if (!pairing.batch.empty() || !pointCount(pairing.sides).constant() || !length.constant() ||
      volumeOf(pairing.sides) * estimate(length) < workOfRims) {
    return {};
  }
  for (const std::size_t side : {0, 1}) {
    const Axis& all = pairing.sides[side];
    const std::int64_t rim = all.extent.offset() % shape.lines(side);
    if (rim == 0 || rim == all.extent || rim * rimsInTile > shape.lines(side)) continue;
    const auto turned = [&](const Term& matrix) { return side == 0 ? matrix : build::call(Transpose, {matrix}); };
    const auto lines = [&](const Size& first, const Size& count) {
      Pairing part = pairing;
      part.sides[side] = graph.axis("point", count);
      Substitution moved(graph, {{all.symbol, first + part.sides[side].index()}});
      part.results = moved(part.results);
      part.reduction = *moved(graph.reduce(part.reduction))->reduction;
      return turned(contractOnGpu(part, *contractionOf(graph, part), scheduling));
    };
    const Term most = lines(0, all.extent - rim);
    return turned(build::call(Concat, {most, lines(all.extent - rim, rim)}));
  }
  return {};
}

}  // namespace

Term contractOnGpu(const Pairing& pairing, const Contraction& contraction, const Scheduling& scheduling) {
  const Target& target = scheduling.target;
  const auto inShape = [&](const TileShape& shape, std::int64_t items) {
    const Parallelism wanted{shape.groups(pairing), items / shape.groupSize(), shortestPart, longestPart};
    return inEnoughParts(pairing, wanted, scheduling,
                         [&](const Pairing& part) { return contractInTiles(part, shape, scheduling); });
  };
  const TileShape large = fitted(tuned(largeTiles, target), pairing, contraction, target);
  const TileShape small = fitted(tuned(smallTiles, target), pairing, contraction, target);
  if (Term apart = withRimApart(pairing, large, scheduling)) return apart;
  // Each shape is a copy of the step, which generic code cannot afford where that is long.
  if (!large.groups(pairing).constant() && wordsOf(contraction.step) > mostWordsOfCopies) return inShape(large, 0);
  if (small.perItem == large.perItem) return inShape(large, 2 * itemsPerUnit);
  const Size groups = large.groups(pairing) * pointCount(pairing.batch);
  const auto spare = [&](const Size& count) { return 2 * count - 3 * target.computeUnits; };
  // One comparison, since the other side of a conjunction would slow every proof under it.
  Size margin = spare(groups);
  for (const std::size_t side : {0, 1}) {
    const Size& extent = pairing.sides[side].extent;
    if (!extent.constant()) margin = min(margin, 2 * extent - large.lines(side) - 1);
  }
  const Size parts = pairing.reduction.grouping == Grouping::Free ? pairing.reduction.axis.extent / longPart : 1;
  const auto inFewTiles = [&] { return inShape(spare(groups * parts).constant() >= 0 ? large : small, itemsPerUnit); };
  return scheduling.rebuilder.branch(atLeast(margin, 0), [&] { return inShape(large, 0); }, inFewTiles);
}

}  // namespace rise::stages
