// How expressions read their stages, and what they cost.
#pragma once

#include <algorithm>

#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// An index that is `stride * axis + rest`, where the rest follows no axis or check.
struct Affine {
  Symbol axis;
  std::int64_t stride = 0;
  Size rest;
};

/// The axes and checks that an index mentions.
std::vector<Symbol> variablesOf(const Graph& graph, const Size& index);
/// Nothing where the index follows no axis or several, or is not affine.
std::optional<Affine> affineIn(const Graph& graph, const Size& index);

struct Interval {
  std::int64_t low = 0;
  std::int64_t high = 0;
};
inline Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// Whether a monomial is one `min` or `max`.
bool isClamp(const Monomial& monomial);
/// Constant bounds of `index - axis` inside the axis's range, as a clamped border has them.
std::optional<Interval> offsetBounds(const Graph& graph, const Size& index, const Axis& axis);

/// Whether every read that depends on the axis has it in its last index only, with a stride of one.
bool isContiguous(std::span<const Expr> roots, const Symbol& axis);

/// Whether the axis runs over the elements of a sliding window, here or a few stages back.
bool runsOverWindow(const Graph& graph, const Exprs& roots, const Axis& axis);
/// Where the elements along the axis pair two families of operands, each shared along other axes as the rows and
/// columns of a matrix product are, how many operands one element takes from the smaller family. Else zero.
std::int64_t pairedOperands(Graph& graph, const Exprs& elements, const Axis& axis);
/// Whether a window slides along the axis, here or in any stage before.
bool carriesWindow(const Graph& graph, const Exprs& roots, const Axis& axis);

/// The number of atoms in a size, counting each occurrence.
int complexityOf(const Size& size);
/// Beyond this an index is not composed with another: the array between them is stored.
inline constexpr int mostIndexComplexity = 24;

/// A size with a typical value for each size variable. For choosing between schedules, never for correctness.
double estimate(const Size& size);
/// The estimated number of points.
double volumeOf(std::span<const Axis> axes);
/// Roughly the arithmetic instructions that one evaluation takes, with each reduction's body counted once.
int costOf(std::span<const Expr> roots);
/// The instructions that storing a point and loading it again are worth.
inline constexpr double costOfStoring = 32;
/// The same for a load at an index that comes from the data.
inline constexpr double costOfGathering = 8;

}  // namespace rise::stages
