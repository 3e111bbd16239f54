// `auto` on a pipeline of stencils: overlapped tiles, each streamed along the first axis that has a window.
// On a GPU a work-item owns a few adjacent columns and keeps every stage in registers. On a CPU a task owns a strip and
// keeps line buffers.
#include <algorithm>

#include "rewrite/schedule/loops.hpp"
#include "rewrite/schedule/region.hpp"
#include "rewrite/schedule/schedules.hpp"

namespace rise::stages {
namespace {

/// Past these a GPU runs out of registers, or spends most of its time on the halo.
constexpr StencilLimits gpuLimits{.halo = 8, .fields = 16};
constexpr StencilLimits cpuLimits{.halo = 32, .fields = 32};

constexpr std::int64_t gpuLanes = 4;
constexpr std::int64_t stripRows = 32;
/// Strips get shorter, down to this, until there are enough of them.
constexpr std::int64_t fewestStripRows = 8;
constexpr double enoughGpuTiles = 65536;
constexpr double enoughCpuTiles = 16;
/// A CPU reads long lines fastest, as long as its line buffers stay in its second cache.
constexpr std::int64_t widestLine = 4096;
/// Where a buffer holds planes, or is not streamed.
constexpr std::int64_t widestBlock = 512;
constexpr std::int64_t gpuPlaneRows = 2;
constexpr std::int64_t cpuPlaneRows = 16;

/// A size near `most`, in whole `unit`s, that wastes little of a constant extent.
Size evenTile(const Size& extent, std::int64_t most, std::int64_t unit) {
  if (!extent.constant()) return most;
  const Size length = max(extent, 1);
  return roundUp(divideUp(length, divideUp(length, most)), unit);
}

/// For the axes from the stencil's first window on.
std::vector<Size> tileFor(const Stencil& stencil, const Scheduling& scheduling, std::int64_t lanes) {
  const auto axes = std::span(stencil.stage->axes).subspan(stencil.windowAxis);
  const bool isGpu = scheduling.isGpu();
  std::vector<Size> tile(axes.size(), 1);
  tile.back() = isGpu ? lanes : evenTile(axes.back().extent, axes.size() == 2 ? widestLine : widestBlock, lanes);
  if (axes.size() > 2) tile.end()[-2] = evenTile(axes.end()[-2].extent, isGpu ? gpuPlaneRows : cpuPlaneRows, 1);
  if (axes.size() == 1) return tile;
  // A fixed width would be mostly padding on a narrow image.
  if (!isGpu && !axes.back().extent.constant()) tile.back() = roundUp(axes.back().extent, lanes);

  const bool isKnown = std::ranges::all_of(axes, [](const Axis& axis) { return axis.extent.constant().has_value(); });
  const double rowTiles = volumeOf(stencil.stage->axes) / estimate(product(tile));
  std::int64_t rows = stripRows;
  while (isKnown && rows > fewestStripRows &&
         rowTiles < (isGpu ? enoughGpuTiles : enoughCpuTiles) * static_cast<double>(rows)) {
    rows /= 2;
  }
  tile[0] = evenTile(axes[0].extent, rows, 1);
  return tile;
}

}  // namespace

Term scheduleStencil(const Stage& stage, const Scheduling& scheduling) {
  if (!nodesOf(stage.body, NodeKind::Reduce).empty()) return {};
  const bool isGpu = scheduling.isGpu();
  const auto stencil = stencilOf(scheduling.graph, scheduling.pipeline, stage,
                                 isGpu ? Inputs::Buffered : Inputs::ReadInPlace, isGpu ? gpuLimits : cpuLimits);
  if (!stencil) return {};

  Rebuilder& rebuilder = scheduling.rebuilder;
  const std::int64_t lanes = isGpu ? gpuLanes : cpuLanes;
  const std::vector<Size> tile = tileFor(*stencil, scheduling, lanes);
  return tiled(rebuilder, stage.axes, tile, std::bind_front(globalNest, std::ref(rebuilder)),
               [&](const std::vector<Size>& origin) {
                 if (tile.size() == 1) return storedRegion(rebuilder, *stencil, {origin, tile}, lanes);
                 return streamedRegion(rebuilder, *stencil, {origin, tile}, lanes, scheduling.target.kind);
               });
}

}  // namespace rise::stages
