#include "rewrite/schedule/tile_kernel.hpp"

#include <algorithm>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"
#include "rewrite/stages/substitute.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

/// How a work-group loads one side's slab: neighbouring work-items take neighbouring runs of memory.
struct Loading {
  bool isAlongReduction = false;
  Axis item;
  Axis round;
  Axis lane;
};

class TileKernel {
 public:
  TileKernel(const Pairing& pairing, const TileShape& shape, const Scheduling& scheduling)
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
    std::int64_t lanes = std::min({wordsOfRun, all / items, isAlong ? shape_.depth : shape_.lines(side)});
    if (!isContiguous(operands, fast.symbol) || !rebuilder_.facts().proves(divides(lanes, fast.extent))) lanes = 1;
    return {isAlong, graph_.axis("item", items), graph_.axis("round", all / items / lanes), graph_.axis("lane", lanes)};
  }

  Term eachItem(const Axis& item, const Element& element) { return loop(rebuilder_, MapLocal, item, element, {0}); }

  /// An array by work-item, round and lane.
  Term shares(std::size_t side, const Exprs& scalars, const Type& type) {
    const Loading& loading = loadings_[side];
    return eachItem(loading.item, [&] {
      return loopNest(rebuilder_, MapSeqUnroll, std::array{loading.round, loading.lane},
                      [&] { return rebuilder_.build(scalars, type); });
    });
  }

  /// Whether a line's operands lie side by side in local memory, where one access reads a run of them.
  bool isInRuns(std::size_t side) const {
    const Exprs& operands = contraction_.operands[side];
    return operands.size() % wordsOfRun == 0 &&
           std::ranges::count(operands, operands[0]->type, &Node::type) == std::ssize(operands);
  }

  Exprs operandsAt(std::size_t side, const Stage& slab, const Size& k, const Size& line) const {
    const Exprs& operands = contraction_.operands[side];
    if (!isInRuns(side)) return graph_.reads(slab, {k, line}, operands);
    std::int64_t place = 0;
    return mapped(operands, [&](Expr operand) { return graph_.read(slab, 0, {k, line, place++}, operand->type); });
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
    return shares(side, at(contraction_.operands[side]), typeOf(contraction_.operands[side]));
  }

  /// The shares in local memory, by position along the reduction and line.
  const Stage& published(std::size_t side, const Term& held) {
    const auto& [isAlong, item, round, lane] = loadings_[side];
    const Exprs& operands = contraction_.operands[side];
    const Term all = shares(
        side, graph_.reads(graph_.wrap(StageKind::Buffer, held), indicesOf(std::array{item, round, lane}), operands),
        isInRuns(side) ? Type::array(std::ssize(operands), operands[0]->type) : typeOf(operands));
    const Term flat = joinDimensions(build::call(Transpose, {all}), 0, 3);
    if (!isAlong) return storeIn(ToLocal, "slab", build::call(Split, {shape_.lines(side)}, {flat}), rebuilder_);
    // The padding spreads a work-item's neighbours over the banks.
    const Term lines =
        build::call(PadEmpty, {isInRuns(side) ? 1 : wordsOfRun}, {build::call(Split, {shape_.depth}, {flat})});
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
        lines[side].push_back({origin_[side] + line, operandsAt(side, local, k.index(), line)});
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
  TileShape shape_;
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

Term contractInTiles(const Pairing& pairing, const TileShape& shape, const Scheduling& scheduling) {
  return TileKernel(pairing, shape, scheduling).build();
}

}  // namespace rise::stages
