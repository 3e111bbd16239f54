// A contraction on a GPU. A work-group takes a tile of points and steps along the reduction a slab at a time. While it
// multiplies the slab in local memory, each work-item's share of the next one is on its way to registers. A work-item
// keeps a small tile of accumulators, whose rows and columns come in runs of four so that one access reads a run.
#pragma once

#include "rewrite/schedule/contraction.hpp"

namespace rise::stages {

/// The words that one access moves.
inline constexpr std::int64_t wordsOfRun = 4;

/// All are powers of two. The arrays are by side.
struct TileShape {
  std::array<std::int64_t, 2> items;
  std::array<std::int64_t, 2> perItem;
  std::int64_t depth = 1;

  std::int64_t groupSize() const { return items[0] * items[1]; }
  std::int64_t lines(std::size_t side) const { return items[side] * perItem[side]; }
  std::int64_t run(std::size_t side) const { return std::min(perItem[side], wordsOfRun); }
  /// Neighbouring work-items take two rows in turn, so that a warp's reads of either side fall in pairs.
  std::int64_t pairedRows() const { return std::min<std::int64_t>(items[0], 2); }
  Size groups(const Pairing& pairing) const {
    return divideUp(pairing.sides[0].extent, lines(0)) * divideUp(pairing.sides[1].extent, lines(1));
  }
};

/// One kernel, which gives an array over the pairing's axes.
Term contractInTiles(const Pairing& pairing, const TileShape& shape, const Scheduling& scheduling);

}  // namespace rise::stages
