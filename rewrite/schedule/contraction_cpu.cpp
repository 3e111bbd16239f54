// A contraction on a CPU, after Goto and van de Geijn: a tile of a few rows by a few vectors stays in registers while
// it runs along a panel of columns, which was packed so that it is read in order and stays in the cache.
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

/// The vector registers for accumulators, which leave eight for operands.
constexpr std::int64_t registers = 24;
constexpr std::int64_t mostVectors = 4;
constexpr std::int64_t mostRows = 12;
/// The 32-bit words of packed columns that stay in a core's own cache.
constexpr std::int64_t cachedWords = 1 << 17;
constexpr std::int64_t packedAtOnce = 16;
constexpr std::int64_t tasksPerUnit = 4;
constexpr std::int64_t shortestPart = 256;

/// Its rows and its columns.
using Tile = std::array<std::int64_t, 2>;

Tile tileFor(const Pairing& pairing, const Target& target) {
  const std::int64_t words = wordsOf(pairing.reduction.initial);
  const auto needed = [&](const Size& size) { return std::max<std::int64_t>(std::llround(estimate(size)), 1); };
  const std::int64_t widest = tunable(target, "contraction.vectors", mostVectors, {1, 2, 3, 4, 6});
  const std::int64_t vectors =
      std::min(std::max<std::int64_t>(widest / words, 1), needed(divideUp(pairing.sides[1].extent, cpuLanes)));
  const std::int64_t rows = std::clamp<std::int64_t>(
      tunable(target, "contraction.registers", registers, {6, 8, 12, 16, 20, 24, 28}) / (words * vectors), 1, mostRows);
  // As few tiles as these rows would need, filled evenly.
  const Size& all = pairing.sides[0].extent;
  return {std::min(rows, needed(divideUp(all, divideUp(all, rows)))), vectors * cpuLanes};
}

class PanelKernel {
 public:
  PanelKernel(const Pairing& pairing, const Tile& tile, const Scheduling& scheduling)
      : pairing_(pairing),
        tile_(tile),
        graph_(scheduling.graph),
        rebuilder_(scheduling.rebuilder),
        contraction_(*contractionOf(graph_, pairing)),
        along_(pairing.reduction.axis) {
    for (const std::size_t side : {0, 1}) {
      panels_[side] = graph_.axis("panel", divideUp(pairing.sides[side].extent, tile[side]));
    }
  }

  Term build() {
    // Rows that are plain reads along the reduction are as quick to read where they are.
    const Exprs& rows = contraction_.operands[0];
    if (estimate(panels_[1].extent) > 1 && (costOf(rows) > 0 || !liesAlong(rows, along_, pairing_.sides[0]))) pack(0);
    pack(1);
    // Consecutive tasks share a panel of columns, unless all the panels fit in the cache.
    const auto allWords = (along_.extent * pairing_.sides[1].extent * wordsOf(contraction_.operands[1])).constant();
    const bool rowsFirst = allWords && *allWords <= cachedWords;
    std::vector<Axis> tasks = pairing_.batch;
    tasks.insert(tasks.end(), {panels_[rowsFirst ? 0 : 1], panels_[rowsFirst ? 1 : 0]});
    const Term tiles = globalNest(rebuilder_, tasks, [&] { return tile(); });
    return mapAtDepth(static_cast<int>(pairing_.batch.size()), tiles, [&](const Term& matrix) {
      return joinTiles(rowsFirst ? matrix : build::call(Transpose, {matrix}),
                       mapped(pairing_.sides, std::mem_fn(&Axis::extent)));
    });
  }

 private:
  Size indexOf(std::size_t side, const Size& line) const { return panels_[side].index() * tile_[side] + line; }

  /// Line number `line` of the current panel, at element `position` of the reduction.
  Line lineAt(std::size_t side, const Size& line, const Size& position) const {
    const Exprs& operands = contraction_.operands[side];
    const Size index = indexOf(side, line);
    if (packed_[side] == nullptr) {
      const Axis& axis = pairing_.sides[side];
      return {index,
              Substitution(graph_, {{axis.symbol, min(index, axis.extent - 1)}, {along_.symbol, position}})(operands)};
    }
    std::vector<Size> indices = indicesOf(pairing_.batch);
    indices.insert(indices.end(), {panels_[side].index(), position, line});
    return {index, graph_.reads(*packed_[side], indices, operands)};
  }

  /// Consecutive tasks take the same few elements of the reduction from one panel after another.
  void pack(std::size_t side) {
    const Axis block = graph_.axis("block", divideUp(along_.extent, packedAtOnce));
    const std::array within = {graph_.axis("k", packedAtOnce), graph_.axis("line", tile_[side])};
    const Exprs values = lineAt(side, within[1].index(), block.index() * packedAtOnce + within[0].index()).operands;
    std::vector<Axis> tasks = pairing_.batch;
    tasks.insert(tasks.end(), {block, panels_[side]});
    const Term blocks = globalNest(rebuilder_, tasks, [&] {
      return loopNest(rebuilder_, MapSeq, within, [&] { return rebuilder_.build(values, typeOf(values)); });
    });
    const Term panels = mapAtDepth(static_cast<int>(pairing_.batch.size()), blocks, [&](const Term& matrix) {
      return build::map(build::call(Transpose, {matrix}),
                        [&](const Term& panel) { return cut(build::call(Join, {panel}), along_.extent); });
    });
    packed_[side] = &storeIn(ToGlobal, "panels", panels, rebuilder_);
  }

  /// How far the reduction runs along the rows' last dimension before that starts again, as it does in a convolution.
  Size runLength() const {
    if (packed_[0] != nullptr) return along_.extent;
    for (Expr read : nodesOf(contraction_.operands[0], NodeKind::Read)) {
      const Atom* atom = read->sizes.empty() ? nullptr : read->sizes.back().atom();
      if (atom != nullptr && atom->kind == AtomKind::Modulo && atom->left == along_.index() &&
          along_.extent % atom->right == 0) {
        return atom->right;
      }
    }
    return along_.extent;
  }

  /// The totals of the tile. A loop over runs keeps the divisions out of the inner one.
  Exprs totalsOf(const Axis& lane) const {
    const Axis k = graph_.axis("k", runLength());
    const bool hasRuns = k.extent != along_.extent;
    Reduction runs{.axis = graph_.axis("run", hasRuns ? along_.extent / k.extent : 1),
                   .grouping = Grouping::Sequential};
    const Size first = hasRuns ? runs.axis.index() * k.extent : 0;
    // Each vector is a line of its own, so that a row is used up before the next one takes a register.
    Lines lines;
    for (std::int64_t column = 0; column < tile_[1]; column += cpuLanes) {
      lines[1].push_back(lineAt(1, lane.index() + column, first + k.index()));
    }
    for (std::int64_t row = 0; row < tile_[0]; ++row) lines[0].push_back(lineAt(0, row, first + k.index()));
    runs.initial = initialOfTile(graph_, pairing_, lines);
    if (!hasRuns) return foldTile(graph_, pairing_, contraction_, k, first, lines, runs.initial);
    runs.op.left = mapped(runs.initial, [&](Expr total) { return graph_.variable(Symbol::fresh("a"), total->type); });
    runs.op.results = foldTile(graph_, pairing_, contraction_, k, first, lines, runs.op.left);
    return graph_.results(graph_.reduce(runs));
  }

  Term tile() {
    const Axis lane = graph_.axis("lane", cpuLanes);
    const Exprs totals = totalsOf(lane);
    const Exprs& components = pairing_.reduction.initial;
    Exprs byComponent;
    std::vector<Type> types;
    for (std::size_t component = 0; component < components.size(); ++component) {
      for (std::size_t at = component; at < totals.size(); at += components.size()) byComponent.push_back(totals[at]);
      types.push_back(Type::array(tile_[0], Type::array(tile_[1] / cpuLanes, components[component]->type)));
    }
    const Type type = types.size() == 1 ? types[0] : Type::tuple(types);
    const Term vectors = vectorLoop(rebuilder_, MapSeq, lane, cpuLanes, byComponent, type);
    const Stage& stored = storeIn(ToPrivate, "totals", vectors, rebuilder_);

    const std::array own = {graph_.axis("row", tile_[0]), graph_.axis("column", tile_[1])};
    SizeSubstitution point;
    for (const std::size_t side : {0, 1}) point.emplace(pairing_.sides[side].symbol, indexOf(side, own[side].index()));
    const Exprs results =
        resultsAt(graph_, pairing_, point, graph_.reads(stored, {0, own[0].index(), own[1].index()}, components));
    return loopNest(rebuilder_, MapSeq, own, [&] { return rebuilder_.build(results, pairing_.element); });
  }

  const Pairing& pairing_;
  Tile tile_;
  Graph& graph_;
  Rebuilder& rebuilder_;
  Contraction contraction_;
  Axis along_;
  std::array<Axis, 2> panels_;
  std::array<const Stage*, 2> packed_{};
};

}  // namespace

Term contractOnCpu(const Pairing& pairing, const Contraction& contraction, const Scheduling& scheduling) {
  const Tile tile = tileFor(pairing, scheduling.target);
  const Parallelism wanted{
      .tasks = divideUp(pairing.sides[0].extent, tile[0]) * divideUp(pairing.sides[1].extent, tile[1]),
      .perUnit = tasksPerUnit,
      .shortestPart = shortestPart,
      .longestPart = std::max(tunable(scheduling.target, "contraction.panelWords", cachedWords,
                                      {1 << 14, 1 << 15, 1 << 16, 1 << 17, 1 << 18}) /
                                  (wordsOf(contraction.operands[1]) * tile[1]),
                              shortestPart)};
  return inEnoughParts(pairing, wanted, scheduling,
                       [&](const Pairing& part) { return PanelKernel(part, tile, scheduling).build(); });
}

}  // namespace rise::stages
