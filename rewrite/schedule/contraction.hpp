// Contractions, under any operator and with any function between the two families of operands: the register tile that
// both kinds of device compute, and the kernel for each.
#pragma once

#include "rewrite/schedule/pairing.hpp"

namespace rise::stages {

/// A pairing's step, taken apart. Its arrays are by side: rows, then columns.
struct Contraction {
  /// What the step needs of each side. It follows the reduction's axis, that side and the batch only.
  std::array<Exprs, 2> operands;
  /// The variables that stand for them in `step`.
  std::array<Exprs, 2> variables;
  Exprs step;
};

/// Nothing where the step has loops, or reads, that belong to neither side.
std::optional<Contraction> contractionOf(Graph& graph, const Pairing& pairing);

/// Whether a read follows both axes, and its elements are nearer in memory along the first.
bool liesAlong(const Exprs& operands, const Axis& axis, const Axis& other);

/// One row or column of a tile: its index, and its operands at the fold's axis.
struct Line {
  Size index;
  Exprs operands;
};
using Lines = std::array<std::vector<Line>, 2>;

/// What the accumulators of a tile start from.
Exprs initialOfTile(Graph& graph, const Pairing& pairing, const Lines& lines);

/// One fold along `axis`, which starts at element `first` of the reduction, for all the points of a tile. The
/// accumulators, here and in `initial`, are in order of row, column and component.
Exprs foldTile(Graph& graph, const Pairing& pairing, const Contraction& contraction, const Axis& axis,
               const Size& first, const Lines& lines, Exprs initial);

/// Each gives an array over the pairing's axes, none of which is empty.
Term contractOnGpu(const Pairing& pairing, const Contraction& contraction, const Scheduling& scheduling);
Term contractOnCpu(const Pairing& pairing, const Contraction& contraction, const Scheduling& scheduling);

}  // namespace rise::stages
