// Puts a pipeline together as one term, from a term for each stage that is needed whole.
#pragma once

#include "rewrite/stages/pipeline.hpp"
#include "rewrite/stages/rebuilder.hpp"

namespace rise::stages {

/// How a strategy computes stages. A stage is computed when a term that has been built reads it, so one that a schedule
/// has taken into its reader's loops is never asked for.
struct Assembly {
  /// The whole of a `Map`, `Scan` or `ByIndex` stage.
  std::function<Term(const Stage&, Rebuilder&)> compute;
  /// The strategy itself, for the body of an `iterate` and the sides of an `if` on sizes.
  std::function<Term(const Term&, const Facts&)> recurse;
  /// What a `let` binds for a stage that is read.
  std::function<Term(const Term&)> store;
  /// Where it is set and gives a term, what stands for a `scatter`.
  std::function<Term(const Term&, const Facts&)> scatter;
};

Term assemble(Graph& graph, const Pipeline& pipeline, const Assembly& assembly);

/// The stage's element at the point that its axes' symbols name. For a `Scan` or a `ByIndex` stage, the whole row.
Term pointOf(const Stage& stage, Rebuilder& rebuilder);

/// `generate`s over the axes, the first outermost.
Term generateNest(Rebuilder& rebuilder, std::span<const Axis> axes, const std::function<Term()>& element);

}  // namespace rise::stages
