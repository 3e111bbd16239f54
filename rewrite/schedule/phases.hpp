// A stage often does different things at different places along an axis: at even and odd ones where it up-samples, in
// each half where it concatenates. Here one point computes all those phases. The choices between them then vanish, and
// what they have in common is computed once, so the stages before them can be taken in without repeating work.
#pragma once

#include "rewrite/schedule/schedules.hpp"

namespace rise::stages {

/// An index along an axis is `(part * length + point) * steps + step`, where `point` follows an axis of `length`.
struct Phases {
  std::int64_t parts = 1;
  Size length;
  std::int64_t steps = 1;

  std::int64_t count() const { return parts * steps; }
};

struct Phased {
  /// The original, with the stages that it has taken in.
  std::vector<const Stage*> members;
  /// For each of the original's axes.
  std::vector<Phases> phases;
  /// Its element has a dimension for each count of parts or steps that is above one.
  Stage stage;

  bool hasPhases() const { return stage.element != members[0]->element; }
  /// The original's array from that of `stage`. Both lack the first `skipped` dimensions.
  Term restored(const Term& array, std::size_t skipped = 0) const;
};

/// A `Map` stage without reductions, in phases along its axes from `firstAxis` on. With none, it is the stage itself.
Phased inPhases(const Stage& stage, const Scheduling& scheduling, std::size_t firstAxis = 0);

/// The stage with one axis for all its points from `firstAxis` on, in row-major order.
Stage flattened(Graph& graph, Stage stage, std::size_t firstAxis);

}  // namespace rise::stages
