// Computes a stencil over one rectangular region: a tile, or the whole stage.
#pragma once

#include "core/target.hpp"
#include "rewrite/schedule/stencil.hpp"
#include "rewrite/stages/rebuilder.hpp"

namespace rise::stages {

struct Region {
  /// The first index on each axis of the stage.
  std::vector<Size> origin;
  /// Of the last axes. The region has one index on the others, and the result has no dimension for them.
  std::vector<Size> extents;
};

/// Whether rows of these extents are few enough points to be unrolled and kept in registers.
bool isNarrow(std::span<const Size> extents);

/// Each level as a high-level array over the region and its halo.
Term overlappedRegion(Rebuilder& rebuilder, const Stencil& stencil, const Region& region);

/// Each level in private memory, over a region of constant extents and its halo.
Term storedRegion(Rebuilder& rebuilder, const Stencil& stencil, const Region& region, std::int64_t lanes);

/// How a stream's rows are computed.
struct Streaming {
  DeviceKind device = DeviceKind::Cpu;
  std::int64_t lanes = 1;
  /// How many steps before their first use narrow inputs are loaded, so that the loads overlap with arithmetic.
  std::int64_t prefetch = 0;
  /// Above one, so many work-items share each row, and the region's width is that of their `SharedRows`.
  std::int64_t items = 1;
};

/// Streams along the region's first dimension, with a ring of rows for each level: rotating registers where the rows
/// are narrow, line buffers elsewhere.
Term streamedRegion(Rebuilder& rebuilder, const Stencil& stencil, const Region& region, const Streaming& streaming);

}  // namespace rise::stages
