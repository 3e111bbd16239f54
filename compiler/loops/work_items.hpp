// How the parallel loops of a kernel lie on its work-items.
#pragma once

#include <bitset>

#include "loops/plan.hpp"

namespace rise::loops {

/// The dimensions in which a place in a kernel lies inside a loop across work-items, and across work-groups.
struct Coverage {
  std::bitset<3> items;
  std::bitset<3> groups;

  /// Inside the statement, where it is such a loop.
  Coverage inside(const Statement& statement) const;
  Coverage inside(const Loop& loop) const;
};

/// A work-item's id of this kind in this dimension; 0 where there is only one.
Size idOf(const Kernel& kernel, LoopKind kind, int dimension);
/// How many iterations of a parallel loop run side by side. Each work-item takes every so-manieth.
Size strideOf(const Kernel& kernel, const Loop& loop);
/// How many iterations of a parallel loop a work-item takes at most.
Size roundsOf(const Kernel& kernel, const Loop& loop);

/// The ids, and the indices computed from data, which may differ within a work-group.
std::set<Symbol> divergentIndices(const Kernel& kernel);

}  // namespace rise::loops
