// `auto` on a pipeline of stencils: overlapped tiles, each streamed along the first axis that has a window.
// On a CPU a task owns a strip and keeps line buffers. On a GPU every stage stays in registers: the work-items of a
// group share the rows of an image, and a work-item owns a few rows of a volume.
#include <algorithm>
#include <numeric>

#include "core/support.hpp"
#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/region.hpp"
#include "rewrite/schedule/schedules.hpp"
#include "rewrite/schedule/shared_rows.hpp"

namespace rise::stages {
namespace {

/// From the most fusion to the least. A GPU takes the first under which some tile's rings fit in its registers.
constexpr std::array<StencilLimits, 4> gpuLimits = {{{32, 24}, {16, 16}, {8, 8}, {4, 4}}};
constexpr StencilLimits cpuLimits{.halo = 32, .fields = 32};
constexpr std::int64_t mostRingRegisters = 150;

constexpr std::int64_t stripRows = 32;
constexpr std::int64_t mostStripRows = 96;
/// A strip is so many times as long as the prologue that fills its rings, if there are enough strips.
constexpr std::int64_t rowsPerHaloRow = 6;
constexpr std::int64_t cpuRowsPerHaloRow = 8;
constexpr std::int64_t mostCpuStripRows = 128;
constexpr std::int64_t fewestStripRows = 8;
constexpr std::int64_t fewestStripPlanes = 4;
constexpr std::int64_t shallowImageHalo = 6;
constexpr std::int64_t shallowVolumeHalo = 2;
/// For one stage. A pipeline gains more from its rings, also where they are narrower.
constexpr std::int64_t thinnestRow = 24;
/// Up to so many points, the launches are what counts.
constexpr double smallImage = 1 << 16;
constexpr double enoughItemsPerUnit = 1024;
constexpr double enoughCpuTiles = 16;
constexpr double tilesPerCore = 4;
/// A CPU reads long lines fastest, as long as its line buffers stay in its second cache.
constexpr std::int64_t widestLine = 4096;
/// Where a buffer holds planes, or is not streamed.
constexpr std::int64_t widestBlock = 512;
constexpr std::int64_t cpuPlaneRows = 16;

/// A tile has a size for each axis from the stencil's first window on.
struct Tiling {
  std::vector<Size> tile;
  Streaming streaming;
};

std::span<const Axis> tiledAxes(const Stencil& stencil) {
  return std::span(stencil.stage->axes).subspan(stencil.windowAxis);
}

/// A size near `most`, in whole `unit`s, that wastes little of a constant extent.
Size evenTile(const Size& extent, std::int64_t most, std::int64_t unit) {
  if (!extent.constant()) return most;
  const Size length = max(extent, 1);
  return roundUp(divideUp(length, divideUp(length, most)), unit);
}

/// The most rows that a strip reads beyond its own.
std::int64_t haloRows(const Stencil& stencil) {
  return std::ranges::max(
      mapped(stencil.reach(stencil.windowAxis), [](const Interval& it) { return it.high - it.low; }));
}

/// In bytes.
int widestOf(const Level& level) {
  int widest = 1;
  for (Expr field : level.fields) widest = std::max(widest, bytesOf(field->type));
  return widest;
}

/// On a GPU such a stencil takes short strips. Those that run together then cover one stretch of memory, and find each
/// other's halo in the cache. Narrow results are bound by arithmetic, which short strips repeat.
bool isShallow(const Stencil& stencil) {
  return widestOf(stencil.levels[0]) >= 4 &&
         haloRows(stencil) <= (tiledAxes(stencil).size() > 2 ? shallowVolumeHalo : shallowImageHalo);
}

/// Sets the length of a strip, for a tile of one row, so that there are so many tiles if the sizes allow.
void chooseRows(const Stencil& stencil, Tiling& tiling, double enoughTiles, const Target& target) {
  std::vector<Size>& tile = tiling.tile;
  if (tile.size() == 1) return;
  const auto axes = tiledAxes(stencil);
  const bool isGpu = tiling.streaming.device == DeviceKind::Gpu;
  std::int64_t rows = (isGpu ? rowsPerHaloRow : cpuRowsPerHaloRow) * haloRows(stencil);
  rows = std::clamp(rows, stripRows, isGpu ? mostStripRows : mostCpuStripRows);
  if (isGpu && isShallow(stencil)) rows = axes.size() > 2 ? fewestStripPlanes : fewestStripRows;
  const double rowTiles = volumeOf(stencil.stage->axes) / estimate(product(tile));
  while (pointCount(axes).constant() && rows > fewestStripRows && rowTiles < enoughTiles * static_cast<double>(rows))
    rows /= 2;
  tile[0] = evenTile(axes[0].extent,
                     tunable(target, "stencil.rows", rows, {4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256}), 1);
}

Tiling cpuTiling(const Stencil& stencil, const Target& target) {
  const auto axes = tiledAxes(stencil);
  const Size& width = axes.back().extent;
  std::vector<Size> tile(axes.size(), 1);
  const std::int64_t widest = axes.size() == 2 ? widestLine : widestBlock;
  tile.back() =
      evenTile(width, tunable(target, "stencil.width", widest, {128, 256, 512, 1024, 2048, 4096, 8192}), cpuLanes);
  if (axes.size() > 2)
    tile.end()[-2] =
        evenTile(axes.end()[-2].extent, tunable(target, "stencil.planeRows", cpuPlaneRows, {4, 8, 16, 32, 64}), 1);
  // A fixed width would be mostly padding on a narrow image.
  if (axes.size() > 1 && !width.constant()) tile.back() = roundUp(width, cpuLanes);
  Tiling tiling{tile, {DeviceKind::Cpu, cpuLanes}};
  chooseRows(stencil, tiling, std::min(enoughCpuTiles, tilesPerCore * static_cast<double>(target.computeUnits)),
             target);
  return tiling;
}

/// Roughly the registers that a work-item's rings take.
std::int64_t ringRegisters(const Stencil& stencil, const Tiling& tiling) {
  std::vector<std::int64_t> counts;
  for (const Level& level : stencil.levels) {
    std::int64_t& count = counts.emplace_back(0);
    for (Expr field : level.fields) count += bytesOf(field->type) > 4 ? 2 : 1;
  }
  for (std::size_t axis = stencil.windowAxis; axis < stencil.axes.size(); ++axis) {
    const bool isStreamed = axis == stencil.windowAxis && tiling.tile.size() > 1;
    const bool isShared = axis + 1 == stencil.axes.size() && tiling.streaming.items > 1;
    const std::int64_t own = isStreamed ? 1
                             : isShared ? tiling.streaming.lanes
                                        : tiling.tile[axis - stencil.windowAxis].offset();
    const std::vector<Interval> held = isStreamed || isShared ? stencil.windows(axis) : stencil.reach(axis);
    for (std::size_t level = 0; level < counts.size(); ++level)
      counts[level] *= own + held[level].high - held[level].low;
  }
  return std::accumulate(counts.begin() + 1, counts.end(), std::int64_t{0});
}

/// The work-group that leaves the fewest work-items idle or on the halo; none where that would be most of them.
std::optional<Tiling> sharedTiling(const Stencil& stencil, const Target& target, std::int64_t lanes,
                                   std::int64_t usualItems) {
  const Size& extent = stencil.stage->axes.back().extent;
  const std::int64_t prefetch = tunable(target, "stencil.prefetch", 3, {0, 1, 2, 3, 4});
  const std::int64_t most = tunable(target, "stencil.items", usualItems, {32, 64, 128, 256, 512});
  // A larger group is faster than its share of busy work-items says, since it reads longer lines.
  constexpr double worthwhile = 1.2;
  double best = 0.3;
  std::optional<Tiling> tiling;
  for (std::int64_t items = most; items >= 32; items /= 2) {
    const std::int64_t width = SharedRows(stencil, items, lanes).width();
    if (width == 0 || items > target.workGroupSize) continue;
    const Size covered = extent.constant() ? extent : width;
    const double busy = estimate(covered) / std::max(1.0, estimate(divideUp(covered, width) * items * lanes));
    if (busy < best * worthwhile) continue;
    best = busy;
    tiling = {{1, width}, {DeviceKind::Gpu, lanes, prefetch, items}};
  }
  return tiling;
}

/// How the work-items of a group share the rows of an image.
struct Sharing {
  std::int64_t lanes = 2;
  std::int64_t items = 128;
};

Sharing sharingFor(const Stencil& stencil, const Scheduling& scheduling) {
  if (std::ranges::max(mapped(stencil.levels, widestOf)) == 1) return {.lanes = 4};
  if (isShallow(stencil)) {
    // Two columns gain only where one access moves both, and the registers are not needed for several results.
    const bool isAligned = scheduling.graph.facts().proves(divides(2, stencil.stage->axes.back().extent));
    if (stencil.stage->body.size() > 1) return {.lanes = 1, .items = 256};
    return {.lanes = isAligned ? 2 : 1};
  }
  // A long chain swaps edges at every stage, which a single warp does by shuffles.
  constexpr std::size_t longChain = 5;
  constexpr std::int64_t warp = 32;
  const bool fitsWarp = SharedRows(stencil, warp, 4).width() >= 3 * warp + warp / 4;
  const bool hasShuffles = scheduling.target.capabilities.has(Capability::InlinePtx);
  return hasShuffles && fitsWarp && stencil.levels.size() > longChain ? Sharing{4, warp} : Sharing();
}

/// The best first.
std::vector<Tiling> gpuTilings(const Stencil& stencil, const Scheduling& scheduling) {
  const auto axes = tiledAxes(stencil);
  std::vector<Tiling> tilings;
  const auto addPrivate = [&](std::int64_t rows, std::int64_t lanes, std::int64_t prefetch) {
    std::vector<Size> tile(axes.size(), 1);
    tile.back() = lanes;
    if (axes.size() > 2) tile.end()[-2] = evenTile(axes.end()[-2].extent, rows, 1);
    tilings.push_back({tile, {DeviceKind::Gpu, lanes, prefetch}});
  };
  if (axes.size() > 2) {
    const std::int64_t lanes = tunable(scheduling.target, "stencil.lanes", 2, {1, 2, 4});
    if (scheduling.graph.facts().proves(divides(lanes, axes.back().extent))) {
      addPrivate(tunable(scheduling.target, "stencil.planeRows", isShallow(stencil) ? 2 : 4, {1, 2, 4, 8}), lanes,
                 tunable(scheduling.target, "stencil.prefetch", 1, {0, 1, 2}));
    }
    for (const std::int64_t rows : {8, 4, 2, 1}) addPrivate(rows, 1, 0);
    return tilings;
  }
  const Sharing usual = sharingFor(stencil, scheduling);
  for (std::int64_t lanes = tunable(scheduling.target, "stencil.lanes", usual.lanes, {1, 2, 4}); lanes > 0;
       lanes /= 2) {
    const std::int64_t items = lanes < usual.lanes ? Sharing().items : usual.items;
    const auto shared = axes.size() == 2 ? sharedTiling(stencil, scheduling.target, lanes, items) : std::nullopt;
    if (shared) tilings.push_back(*shared);
  }
  for (const std::int64_t lanes : {4, 2, 1}) addPrivate(1, lanes, 0);
  return tilings;
}

/// Where rows are this short, the points do better as one row that reads its neighbours from the cache.
bool isTooThin(const Stencil& stencil) {
  const auto width = stencil.stage->axes.back().extent.constant();
  const auto computed = std::ranges::count(stencil.levels, false, &Level::isInput);
  return tiledAxes(stencil).size() > 1 && width && *width * computed < thinnestRow &&
         volumeOf(stencil.stage->axes) > smallImage;
}

Term inTiles(const Stencil& stencil, const Tiling& tiling, Rebuilder& rebuilder) {
  const Streaming& streaming = tiling.streaming;
  const auto nest = [&](std::span<const Axis> axes, const Element& element) {
    return streaming.items > 1 ? groupNest(rebuilder, streaming.items, axes, element)
                               : globalNest(rebuilder, axes, element);
  };
  return tiled(rebuilder, stencil.stage->axes, tiling.tile, nest, [&](const std::vector<Size>& origin) {
    if (tiling.tile.size() == 1) return storedRegion(rebuilder, stencil, {origin, tiling.tile}, streaming.lanes);
    return streamedRegion(rebuilder, stencil, {origin, tiling.tile}, streaming);
  });
}

}  // namespace

Term scheduleStencil(const Stage& stage, const Scheduling& scheduling) {
  if (!nodesOf(stage.body, NodeKind::Reduce).empty()) return {};
  if (!scheduling.isGpu()) {
    const auto stencil = stencilOf(scheduling.graph, scheduling.pipeline, stage, Inputs::ReadInPlace, cpuLimits);
    if (!stencil) return {};
    const Tiling tiling = cpuTiling(*stencil, scheduling.target);
    const auto tiles = [&] { return inTiles(*stencil, tiling, scheduling.rebuilder); };
    // Lines of a bounded length lie on the stack, which stays in the cache from one strip to the next.
    if (tiling.tile.back().constant()) return tiles();
    return scheduling.rebuilder.branch(atMost(stage.axes.back().extent, widestLine), tiles, tiles);
  }
  for (const StencilLimits& limits : gpuLimits) {
    const auto stencil = stencilOf(scheduling.graph, scheduling.pipeline, stage, Inputs::Buffered, limits);
    if (!stencil || isTooThin(*stencil)) break;
    for (Tiling& tiling : gpuTilings(*stencil, scheduling)) {
      if (ringRegisters(*stencil, tiling) > mostRingRegisters) continue;
      const auto groups =
          static_cast<double>(scheduling.target.computeUnits) / static_cast<double>(tiling.streaming.items);
      chooseRows(*stencil, tiling, enoughItemsPerUnit * groups, scheduling.target);
      return inTiles(*stencil, tiling, scheduling.rebuilder);
    }
  }
  return {};
}

}  // namespace rise::stages
