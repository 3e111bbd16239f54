// What contractions and all-pairs have in common: a stage with one reduction at each point, whose points share what
// that reduction reads. This file finds them, and cuts long reductions into parts. The kernels are elsewhere.
#pragma once

#include "rewrite/schedule/pieces.hpp"
#include "rewrite/schedule/schedules.hpp"

namespace rise::stages {

/// The points are those of `batch` followed by `sides`. Nothing is shared across the batch.
struct Pairing {
  std::vector<Axis> batch;
  /// For all-pairs, the one axis that no read along the reduction follows. For a contraction, rows and then columns:
  /// no read along the reduction follows both.
  std::vector<Axis> sides;
  Reduction reduction;
  /// The scalars at one point, in which the reduction's `op.left` stands for its results.
  Exprs results;
  Type element;

  std::vector<Axis> axes() const;
};

/// A stage as a pairing. Each side stands for a group of the stage's axes.
struct PairedStage {
  const Stage* stage;
  Pairing pairing;
  std::vector<std::vector<Axis>> groups;

  /// An array over the pairing's axes, none of them empty, as one over the stage's.
  Term restore(const Term& array) const;
};

/// Where the costliest reduction reads nothing along some of the axes.
std::optional<PairedStage> asAllPairs(Graph& graph, const Stage& stage);
/// Where its reads fall in two families, each of which ignores some axes of the other.
std::optional<PairedStage> asContraction(Graph& graph, const Stage& stage);

/// `paired.restore(compute())` where there are points and something to reduce, and `fits` holds. Else the plain
/// schedule.
Term unlessEmpty(const PairedStage& paired, const Scheduling& scheduling, const std::function<Term()>& compute,
                 const Condition& fits = {});

/// For all-pairs whose elements are themselves long reductions. It declines as a schedule does.
Term scheduleReducedContraction(const PairedStage& paired, const Scheduling& scheduling);

/// Computes a pairing, as an array over its axes.
using PairingKernel = std::function<Term(const Pairing&)>;

struct Parallelism {
  /// The tasks that a kernel makes of the sides, and how many of them keep a compute unit busy.
  Size tasks;
  std::int64_t perUnit = 1;
  /// The least and the most elements that one task should reduce. Zero sets no limit.
  std::int64_t shortestPart = 1;
  std::int64_t longestPart = 0;
};

/// Runs `kernel` on the pairing or, where that would leave the device idle, on parts of its reduction.
Term inEnoughParts(const Pairing& pairing, const Parallelism& wanted, const Scheduling& scheduling,
                   const PairingKernel& kernel);

/// The accumulators after one more element, from those in `op.left`.
Exprs stepOf(Graph& graph, const Reduction& reduction);
/// The reduction from left to right over `length` elements from `first`.
Exprs foldOver(Graph& graph, const Reduction& reduction, const Size& first, const Size& length, Exprs initial);
/// The pairing's results at one point, where the reduction gave `totals`.
Exprs resultsAt(Graph& graph, const Pairing& pairing, const SizeSubstitution& point, std::span<const Expr> totals);

/// The largest expressions in `roots` that read memory, use `needed` and use nothing but `allowed`.
Exprs operandsOf(const Exprs& roots, const Symbol& needed, std::span<const Axis> allowed);

/// The 32-bit registers that hold these.
std::int64_t wordsOf(const Exprs& scalars);

/// Stores an array in the function that is being built, and gives the `Buffer` stage to read it from.
const Stage& storeIn(Primitive store, const std::string& name, const Term& array, Rebuilder& rebuilder);
/// Computes `scalars` for all of `lane` as vectors, and stores them in private memory.
const Stage& storeLanes(Rebuilder& rebuilder, const Axis& lane, const Exprs& scalars);
/// A work-item's loop over its few points, whose element is `type`.
Term overLanes(const Axis& lane, const Exprs& scalars, const Type& type, const Scheduling& scheduling);

}  // namespace rise::stages
