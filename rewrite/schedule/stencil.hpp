// A stage together with the stages that it reads, directly or not, at constant offsets.
//
// All of them are expressed over the same axes. A *field* is one scalar of a stage as a function of those axes, such as
// `gray[y, x]`, `rgb[1, y, x]` or `fine[2*y + 1, 2*x]`, and every read of it is a shift by constants. A read at a
// clamped index becomes a choice between such reads.
#pragma once

#include "rewrite/stages/access.hpp"
#include "rewrite/stages/pipeline.hpp"

namespace rise::stages {

using Offsets = std::vector<std::int64_t>;

/// Fields that are equally far from the stage's own result, and so can be computed in one loop.
struct Level {
  std::string name;
  /// Each field's value. In a level of inputs that is a read from outside the stencil.
  Exprs fields;
  bool isInput = false;
};

/// A read of a field.
struct FieldUse {
  std::size_t level = 0;
  int field = 0;
  Offsets offsets;
};

struct Stencil {
  const Stage* stage = nullptr;
  /// One for each axis of the stage. They are unbounded, since a halo reaches outside.
  std::vector<Symbol> axes;
  /// The first holds the stage's results, and each reads only later ones.
  std::vector<Level> levels;
  std::unordered_map<Expr, FieldUse> uses;
  /// The first axis along which a level is needed at several offsets.
  std::size_t windowAxis = 0;

  /// The uses in one level's fields.
  std::vector<FieldUse> usesIn(std::size_t level) const;
  /// For each level, the offsets along an axis at which one point of the result needs it.
  std::vector<Interval> reach(std::size_t axis) const;
  /// For each level, the offsets along an axis at which its readers read it.
  std::vector<Interval> windows(std::size_t axis) const;
};

/// Whether what a stencil reads from outside becomes fields too, so that each element is loaded once.
enum class Inputs { Buffered, ReadInPlace };

struct StencilLimits {
  /// The points that a computed field needs beyond a tile, on both sides together, along any axis.
  std::int64_t halo = 0;
  std::size_t fields = 0;
};

/// Takes in each stage that only the stencil reads, while the limits allow. Nothing where no field has a window.
std::optional<Stencil> stencilOf(Graph& graph, const Pipeline& pipeline, const Stage& stage, Inputs inputs,
                                 const StencilLimits& limits);

}  // namespace rise::stages
