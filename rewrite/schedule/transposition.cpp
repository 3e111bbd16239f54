// A stage that reads arrays across their rows works in tiles. What it needs of those arrays is loaded along their rows
// into a padded tile, in local memory on a GPU and in the cache on a CPU, and read from there along the result's rows.
#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/schedule/pieces.hpp"
#include "rewrite/stages/access.hpp"
#include "rewrite/stages/shapes.hpp"

namespace rise::stages {
namespace {

using enum Primitive;

constexpr std::int64_t usualSide = 64;
constexpr std::int64_t widestSide = 256;
/// This many neighbours fill a memory transaction.
constexpr std::int64_t smallestSide = 8;
constexpr std::int64_t groupSize = 256;
constexpr std::int64_t mostPointsOfItem = 16;
constexpr std::int64_t usualTileBytes = 16384;

/// The results' rows run along the last axis, and those of `loaded` along the one before it.
struct Crossing {
  std::vector<Axis> axes;
  Exprs loaded;
  /// The tile's extent along those two axes.
  std::int64_t height = 0;
  std::int64_t width = 0;
};

Exprs readsAcross(const Exprs& reads, const Axis& along, const Axis& last) {
  Exprs across = reads;
  std::erase_if(across, [&](Expr read) {
    const double stride = strideOf(read, along.symbol);
    return stride == 0 || stride > nearStride || strideOf(read, last.symbol) <= nearStride;
  });
  return across;
}

/// A tile that is thin one way is longer the other way. On a GPU, rows of the result that start inside a memory
/// transaction get wider tiles, since each end of a piece of them is written twice.
bool chooseTile(Crossing& crossing, const Scheduling& scheduling) {
  const Size& columns = crossing.axes.back().extent;
  const bool isRagged = scheduling.isGpu() && columns % smallestSide != 0;
  const std::int64_t scale = isRagged && columns.constant() > widestSide ? 2 : 1;
  std::int64_t bytes = 0;
  for (Expr value : crossing.loaded) bytes += bytesOf(value->type);
  // A quarter is left for the padding.
  const std::int64_t tileBytes =
      tunable(scheduling.target, "transposition.tileBytes", usualTileBytes, {1024, 2048, 4096, 8192, 16384});
  const std::int64_t fitting = std::min(scale * tileBytes, scheduling.target.localMemoryBytes / 4 * 3) / bytes;
  const std::int64_t points = std::min(powerOfTwoUpTo(fitting), scale * usualSide * usualSide);
  if (points < warp * smallestSide) return false;
  const auto needed = [&](const Size& extent) {
    return extent.constant() ? powerOfTwoFrom(estimate(extent)) : 2 * usualSide;
  };
  const std::int64_t side = isRagged ? std::max(points / warp, warp) : std::clamp(points / warp, warp, usualSide);
  crossing.height = std::min(needed(crossing.axes.end()[-2].extent), points / std::min(needed(columns), side));
  crossing.width = std::min(needed(columns), points / crossing.height);
  return true;
}

Term inTiles(const Stage& stage, const Crossing& crossing, const Scheduling& scheduling) {
  Rebuilder& rebuilder = scheduling.rebuilder;
  Graph& graph = scheduling.graph;
  const bool isGpu = scheduling.isGpu();
  const auto tile = [&](const std::vector<Size>& origin) {
    const auto at = [&](const Size& y, const Size& x) {
      std::vector<Size> point = origin;
      point[point.size() - 2] = point[point.size() - 2] + y;
      point.back() = point.back() + x;
      return bindAxes(crossing.axes, point);
    };
    const auto rows = [&](std::int64_t count, const std::function<Term(const Size&)>& row) {
      return isGpu ? mapOver(rebuilder, MapLocal, "row", count, row, {1})
                   : mapOver(rebuilder, MapSeq, "row", count, row);
    };
    const auto row = [&](std::int64_t length, const Along& values, const Type& type) {
      if (isGpu) {
        return mapOver(rebuilder, MapLocal, "x", length,
                       [&](const Size& x) { return rebuilder.build(values(x), type); }, {0});
      }
      const std::int64_t lanes = canJoinLanes(type) ? std::min(cpuLanes, length) : 1;
      const auto value = [&](const Size& vector, const Size& lane) { return values(vector * lanes + lane); };
      return valuesIn(vectorsOf(rebuilder, MapSeq, length / lanes, lanes, value, type), lanes, length);
    };
    const Term loads = rows(crossing.width, [&](const Size& x) {
      const auto loaded = [&](const Size& y) { return Substitution(graph, at(y, x))(crossing.loaded); };
      const Term line = row(crossing.height, loaded, typeOf(crossing.loaded));
      return isGpu ? build::call(PadEmpty, {1}, {line}) : line;
    });
    const Held held(rebuilder, "tile", build::call(isGpu ? ToLocal : ToPrivate, {loads}), crossing.loaded);

    std::map<Expr, Expr> names;
    for (Expr value : crossing.loaded) names.emplace(value, graph.variable(Symbol::fresh("loaded"), value->type));
    const Exprs body = replaceNodes(graph, stage.body, names);
    return rows(crossing.height, [&](const Size& y) {
      const auto result = [&](const Size& x) {
        std::map<Symbol, Expr> variables;
        const Exprs values = held.at({x, y});
        for (std::size_t part = 0; part < values.size(); ++part)
          variables[names.at(crossing.loaded[part])->symbol] = values[part];
        return Substitution(graph, at(y, x), std::move(variables))(body);
      };
      return row(crossing.width, result, stage.element);
    });
  };
  const auto nest = [&](std::span<const Axis> tiles, const Element& element) {
    if (!isGpu) return globalNest(rebuilder, tiles, element);
    const std::int64_t items = groupSizeFor(
        scheduling.target,
        tunable(scheduling.target, "transposition.items",
                std::max(groupSize, crossing.height * crossing.width / mostPointsOfItem), {64, 128, 256, 512, 1024}));
    const std::int64_t across =
        std::min(std::clamp(std::min(crossing.height, crossing.width), smallestSide, warp), items);
    return build::call(WithLocalSize, {across, items / across, 1}, {gridNest(rebuilder, MapWorkGroup, tiles, element)});
  };
  return tiled(rebuilder, crossing.axes, std::array<Size, 2>{crossing.height, crossing.width}, nest, tile);
}

}  // namespace

Term scheduleTransposition(const Stage& stage, const Scheduling& scheduling) {
  if (stage.kind != StageKind::Map || stage.axes.size() < 2 || !nodesOf(stage.body, NodeKind::Reduce).empty())
    return {};
  const Exprs reads = nodesOf(stage.body, NodeKind::Read);
  const Axis& last = stage.axes.back();
  Crossing crossing{stage.axes};
  std::size_t along = 0;
  for (std::size_t position = 0; position + 1 < stage.axes.size(); ++position) {
    Exprs across = readsAcross(reads, stage.axes[position], last);
    if (across.size() < crossing.loaded.size() || across.empty() || stage.axes[position].extent == 1) continue;
    crossing.loaded = std::move(across);
    along = position;
  }
  // Short rows of the result read a few streams, each of them in order.
  if (crossing.loaded.empty() || estimate(last.extent) < smallestSide) return {};
  const auto goesAlongResult = [&](Expr read) { return strideOf(read, last.symbol) == 1; };
  if (crossing.loaded.size() > stage.body.size() && std::ranges::none_of(reads, goesAlongResult))
    crossing.loaded = stage.body;

  std::vector<int> order(stage.axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[along], order[order.size() - 2]);
  std::swap(crossing.axes[along], crossing.axes[order.size() - 2]);
  if (!chooseTile(crossing, scheduling)) return {};
  return permute(inTiles(stage, crossing, scheduling), order);
}

}  // namespace rise::stages
