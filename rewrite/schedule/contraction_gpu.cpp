// A contraction on a GPU. A work-group takes a tile of points and steps along the reduction a slab at a time. While it
// multiplies the slab in local memory, each work-item's share of the next one is on its way to registers. A work-item
// keeps a small tile of accumulators, whose rows and columns come in runs of four so that one access reads a run.
#include <algorithm>
#include <cmath>

#include "core/support.hpp"
#include "rewrite/schedule/contraction.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t longestRun = 4;
/// A work-item's registers for accumulators, for those and the operands of one step, and for the next slab.
constexpr std::int64_t accumulatorRegisters = 64;
constexpr std::int64_t stepRegisters = 144;
constexpr std::int64_t slabRegisters = 36;
constexpr std::int64_t deepestSlab = 16;
constexpr std::int64_t longestSide = 256;
constexpr std::int64_t groupsPerUnit = 2;
constexpr std::int64_t shortestPart = 128;
/// A longer float sum would lose accuracy.
constexpr std::int64_t longestPart = 16384;

/// All are powers of two. The arrays are by side.
struct Shape {
  std::array<std::int64_t, 2> items;
  std::array<std::int64_t, 2> perItem;
  std::int64_t depth = 1;

  std::int64_t groupSize() const { return items[0] * items[1]; }
  std::int64_t lines(std::size_t side) const { return items[side] * perItem[side]; }
  std::int64_t run(std::size_t side) const { return std::min(perItem[side], longestRun); }
  /// Neighbouring work-items take two rows in turn, so that a warp's reads of either side fall in pairs.
  std::int64_t pairedRows() const { return std::min<std::int64_t>(items[0], 2); }
  Size groups(const Pairing& pairing) const {
    return divideUp(pairing.sides[0].extent, lines(0)) * divideUp(pairing.sides[1].extent, lines(1));
  }
};

constexpr Shape largeTiles = {.items = {8, 16}, .perItem = {8, 8}};
constexpr Shape smallTiles = {.items = {16, 16}, .perItem = {4, 4}};

std::int64_t roundedUp(const Size& extent) { return powerOfTwoUpTo(2 * std::llround(estimate(extent)) - 1); }

/// By side, the registers that the operands of one line take.
using Words = std::vector<std::int64_t>;

void fitRegisters(Shape& shape, const Words& words, std::int64_t accumulators) {
  auto& perItem = shape.perItem;
  while (perItem[0] * perItem[1] > 1) {
    const std::int64_t totals = accumulators * perItem[0] * perItem[1];
    const std::array loads = {words[0] * perItem[0], words[1] * perItem[1]};
    if (totals <= accumulatorRegisters && totals + loads[0] + loads[1] <= stepRegisters) break;
    perItem[perItem[1] == 1 || (perItem[0] > 1 && loads[0] >= loads[1]) ? 0 : 1] /= 2;
  }
}

/// Work-items go to the other side from one that is too short for them, or that has much more to load.
void fitSides(Shape& shape, const Words& words, const Pairing& pairing) {
  const auto lengths = mapped(pairing.sides, [](const Axis& side) { return roundedUp(side.extent); });
  for (const std::size_t side : {0, 1}) {
    const std::size_t other = 1 - side;
    const auto canGrow = [&] { return shape.lines(other) < std::min(lengths[other], longestSide); };
    const auto isHeavy = [&] {
      return words[side] > words[other] && words[side] * shape.lines(side) >= 2 * words[other] * shape.lines(other);
    };
    while (shape.lines(side) > lengths[side] || (shape.items[side] > 1 && isHeavy() && canGrow())) {
      const bool movesItems = shape.items[side] > 1 && (shape.perItem[side] <= longestRun || isHeavy());
      (movesItems ? shape.items : shape.perItem)[side] /= 2;
      if (movesItems && canGrow()) shape.items[other] *= 2;
    }
  }
}

/// The shape cut down to the registers that the step needs, to the sides' lengths and to the device.
Shape fitted(Shape shape, const Pairing& pairing, const Contraction& contraction, const Target& target) {
  const Words words = mapped(contraction.operands, wordsOf);
  fitRegisters(shape, words, wordsOf(contraction.step));
  fitSides(shape, words, pairing);
  const auto slabWords = [&](std::int64_t padding) {
    return words[0] * (shape.lines(0) + padding) + words[1] * (shape.lines(1) + padding);
  };
  // The last, short slab has local memory of its own.
  const std::int64_t localWords = target.localMemoryBytes / 8;
  while (shape.groupSize() > 1 && (shape.groupSize() > target.workGroupSize || slabWords(longestRun) > localWords)) {
    *std::ranges::max_element(shape.items) /= 2;
  }
  shape.depth = powerOfTwoUpTo(std::min(
      {slabRegisters * shape.groupSize() / slabWords(0), localWords / slabWords(longestRun),
       tunable(target, "contraction.depth", deepestSlab, {4, 8, 16, 32}), roundedUp(pairing.reduction.axis.extent)}));
  return shape;
}

Shape tuned(const Shape& usual, const Target& target) {
  return {.items = {tunable(target, "contraction.itemsDown", usual.items[0], {4, 8, 16, 32}),
                    tunable(target, "contraction.itemsAcross", usual.items[1], {4, 8, 16, 32})},
          .perItem = {tunable(target, "contraction.rows", usual.perItem[0], {2, 4, 8, 16}),
                      tunable(target, "contraction.columns", usual.perItem[1], {2, 4, 8, 16})}};
}

/// How a work-group loads one side's slab: neighbouring work-items take neighbouring runs of memory.
struct Loading {
  bool isAlongReduction = false;
  Axis item;
  Axis round;
  Axis lane;
};

class TileKernel {
 public:
  TileKernel(const Pairing& pairing, const Shape& shape, const Scheduling& scheduling)
      : pairing_(pairing),
        shape_(shape),
        graph_(scheduling.graph),
        rebuilder_(scheduling.rebuilder),
        contraction_(*contractionOf(graph_, pairing)),
        along_(pairing.reduction.axis),
        item_(graph_.axis("item", shape.groupSize())),
        loadings_{loadingOf(0), loadingOf(1)} {}

  Term build() {
    const auto groups = [&](std::span<const Axis> axes, const Element& element) {
      return groupNest(rebuilder_, shape_.groupSize(), axes, element);
    };
    const std::array<Size, 2> sizes = {shape_.lines(0), shape_.lines(1)};
    return tiled(rebuilder_, pairing_.axes(), sizes, groups, [&](const std::vector<Size>& origin) {
      std::ranges::copy(std::span(origin).last(2), origin_.begin());
      return tile();
    });
  }

 private:
  Loading loadingOf(std::size_t side) const {
    const Exprs& operands = contraction_.operands[side];
    const bool isAlong = liesAlong(operands, along_, pairing_.sides[side]);
    const Axis& fast = isAlong ? along_ : pairing_.sides[side];
    const std::int64_t all = shape_.lines(side) * shape_.depth;
    const std::int64_t items = std::min(all, shape_.groupSize());
    std::int64_t lanes = std::min({longestRun, all / items, isAlong ? shape_.depth : shape_.lines(side)});
    if (!isContiguous(operands, fast.symbol) || !rebuilder_.facts().proves(divides(lanes, fast.extent))) lanes = 1;
    return {isAlong, graph_.axis("item", items), graph_.axis("round", all / items / lanes), graph_.axis("lane", lanes)};
  }

  Term eachItem(const Axis& item, const Element& element) { return loop(rebuilder_, MapLocal, item, element, {0}); }

  /// An array by work-item, round and lane.
  Term shares(std::size_t side, const Exprs& scalars) {
    const Loading& loading = loadings_[side];
    return eachItem(loading.item, [&] {
      return loopNest(rebuilder_, MapSeqUnroll, std::array{loading.round, loading.lane},
                      [&] { return rebuilder_.build(scalars, typeOf(scalars)); });
    });
  }

  /// The shares of slab number `slab`. Beyond an end they repeat the last elements.
  Term fetched(std::size_t side, const Size& slab) {
    const auto& [isAlong, item, round, lane] = loadings_[side];
    std::array<std::tuple<Axis, Size, Size>, 2> directions = {
        {{pairing_.sides[side], origin_[side], shape_.lines(side)}, {along_, slab * shape_.depth, shape_.depth}}};
    if (isAlong) std::swap(directions[0], directions[1]);
    const auto& [fast, fastOrigin, width] = directions[0];
    const auto& [slow, slowOrigin, height] = directions[1];
    const Size run = round.index() * item.extent + item.index();
    const Size runs = width / lane.extent;
    const Size first = min(fastOrigin / lane.extent + run % runs, fast.extent / lane.extent - 1) * lane.extent;
    Substitution at(
        graph_, {{fast.symbol, first + lane.index()}, {slow.symbol, min(slowOrigin + run / runs, slow.extent - 1)}});
    return shares(side, at(contraction_.operands[side]));
  }

  /// The shares in local memory, by position along the reduction and line.
  const Stage& published(std::size_t side, const Term& held) {
    const auto& [isAlong, item, round, lane] = loadings_[side];
    const Term all = shares(side, graph_.reads(graph_.wrap(StageKind::Buffer, held),
                                               indicesOf(std::array{item, round, lane}), contraction_.operands[side]));
    const Term flat = joinDimensions(build::call(Transpose, {all}), 0, 3);
    if (!isAlong) return storeIn(ToLocal, "slab", build::call(Split, {shape_.lines(side)}, {flat}), rebuilder_);
    // The padding spreads a work-item's neighbours over the banks.
    const Term lines = build::call(PadEmpty, {longestRun}, {build::call(Split, {shape_.depth}, {flat})});
    return storeIn(ToLocal, "slab", build::call(Transpose, {lines}), rebuilder_);
  }

  /// Where in the work-group's tile the work-item has its line number `own`.
  Size lineOf(std::size_t side, const Size& own) const {
    const Size pair = item_.index() / shape_.pairedRows();
    const Size place = side == 1 ? pair % shape_.items[1]
                                 : pair / shape_.items[1] * shape_.pairedRows() + item_.index() % shape_.pairedRows();
    const std::int64_t run = shape_.run(side);
    return (own / run * shape_.items[side] + place) * run + own % run;
  }

  /// The reverse of `lineOf`: from an array by work-item, row and column to the work-group's tile.
  Term assembled(Term array) const {
    array = splitDimension(array, 2, {{shape_.run(1)}});
    array = splitDimension(array, 1, {{shape_.run(0)}});
    array = splitDimension(array, 0, {{shape_.items[1], shape_.pairedRows()}});
    return joinDimensions(joinDimensions(permute(array, {3, 0, 2, 4, 5, 1, 6}), 4, 3), 0, 4);
  }

  Exprs totalsAt(const Term& totals, const Size& point) const {
    return graph_.reads(graph_.wrap(StageKind::Buffer, totals), {item_.index(), point}, pairing_.reduction.initial);
  }

  Term accumulators(const Exprs& scalars) {
    const Type type = Type::array(shape_.perItem[0] * shape_.perItem[1], typeOf(pairing_.reduction.initial));
    return eachItem(item_, [&] { return rebuilder_.build(scalars, type); });
  }

  /// The accumulators of `state` after the first `length` elements of the slab that it holds.
  Term advanced(const Term& state, const Size& slab, const Size& length) {
    const Axis k = graph_.axis("k", length);
    Lines lines;
    for (const int side : {0, 1}) {
      const Stage& local = published(side, Term::project(side, state));
      for (std::int64_t own = 0; own < shape_.perItem[side]; ++own) {
        const Size line = lineOf(side, own);
        lines[side].push_back(
            {origin_[side] + line, graph_.reads(local, {k.index(), line}, contraction_.operands[side])});
      }
    }
    const Stage& totals = graph_.wrap(StageKind::Buffer, Term::project(2, state));
    Exprs initial;
    for (std::int64_t point = 0; point < shape_.perItem[0] * shape_.perItem[1]; ++point) {
      std::ranges::copy(graph_.reads(totals, {item_.index(), point}, pairing_.reduction.initial),
                        std::back_inserter(initial));
    }
    return accumulators(foldTile(graph_, pairing_, contraction_, k, slab * shape_.depth, lines, initial));
  }

  Term initialState() {
    Lines lines;
    for (const int side : {0, 1}) {
      for (std::int64_t own = 0; own < shape_.perItem[side]; ++own)
        lines[side].push_back({origin_[side] + lineOf(side, own)});
    }
    const Exprs initial = initialOfTile(graph_, pairing_, lines);
    return build::call(ToPrivate, {Term::tuple({fetched(0, 0), fetched(1, 0), accumulators(initial)})});
  }

  Term tile() {
    const Term initial = initialState();
    const Axis slab = graph_.axis("slab", along_.extent / shape_.depth);
    const auto step = [&](const Term& state) {
      return Term::tuple(
          {fetched(0, slab.index() + 1), fetched(1, slab.index() + 1), advanced(state, slab.index(), shape_.depth)});
    };
    const Term state = rebuilder_.bind("state", foldOf(rebuilder_, slab, initial, step));
    const Size rest = rebuilder_.facts().simplify(along_.extent % shape_.depth);
    const Term totals = rest == 0 ? Term::project(2, state)
                                  : storeIn(ToPrivate, "totals", advanced(state, slab.extent, rest), rebuilder_).term;

    const std::array own = {graph_.axis("row", shape_.perItem[0]), graph_.axis("column", shape_.perItem[1])};
    SizeSubstitution point;
    for (const int side : {0, 1})
      point.emplace(pairing_.sides[side].symbol, origin_[side] + lineOf(side, own[side].index()));
    const Exprs results =
        resultsAt(graph_, pairing_, point, totalsAt(totals, own[0].index() * own[1].extent + own[1].index()));
    return assembled(eachItem(item_, [&] {
      return loopNest(rebuilder_, MapSeqUnroll, own, [&] { return rebuilder_.build(results, pairing_.element); });
    }));
  }

  const Pairing& pairing_;
  Shape shape_;
  Graph& graph_;
  Rebuilder& rebuilder_;
  Contraction contraction_;
  Axis along_;
  Axis item_;
  std::array<Loading, 2> loadings_;
  /// The first row and column of the work-group's tile.
  std::array<Size, 2> origin_;
};

}  // namespace

Term contractOnGpu(const Pairing& pairing, const Contraction& contraction, const Scheduling& scheduling) {
  const Target& target = scheduling.target;
  const auto inShape = [&](const Shape& shape, std::int64_t perUnit) {
    return inEnoughParts(pairing, {shape.groups(pairing), perUnit, shortestPart, longestPart}, scheduling,
                         [&](const Pairing& part) { return TileKernel(part, shape, scheduling).build(); });
  };
  const Shape large = fitted(tuned(largeTiles, target), pairing, contraction, target);
  const Shape small = fitted(tuned(smallTiles, target), pairing, contraction, target);
  if (small.perItem == large.perItem) return inShape(large, groupsPerUnit);
  const Size groups = large.groups(pairing) * pointCount(pairing.batch);
  return scheduling.rebuilder.branch(
      atLeast(2 * groups, 3 * target.computeUnits), [&] { return inShape(large, 0); },
      [&] { return inShape(small, groupsPerUnit); });
}

}  // namespace rise::stages
