// A term as a fused graph of stages with outputs: what a strategy schedules.
#pragma once

#include "core/target.hpp"
#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// A part of the result. It is either the whole of `stage`, or `value`, which only reads and arranges stages.
struct Output {
  const Stage* stage = nullptr;
  /// For each outer dimension of the part, its place among the stage's axes followed by the arrays in its element.
  std::vector<int> order;
  /// Where the part is a tuple of arrays and the stage an array of tuples, how many dimensions that concerns.
  int zipped = 0;
  Value value;
};

struct Pipeline {
  /// One, or one for each component of a tuple.
  std::vector<Output> outputs;
  /// All that the outputs need, each after those that it reads.
  std::vector<const Stage*> stages;
  /// Who reads each stage, each reader once; null stands for an output.
  std::unordered_map<const Stage*, std::vector<const Stage*>> readers;
};

/// What becomes of the result's short dimensions, such as colour planes or `[x, y, z]`.
enum class ShortAxes {
  Unroll,  ///< They become part of the element, so that their work is shared
  Keep,
};

/// Evaluates a term, makes stages of its outputs, and fuses. Nothing where `evaluate` gives nothing.
std::optional<Pipeline> pipelineOf(Graph& graph, const Term& term, FloatMode floatMode, ShortAxes shortAxes);

/// The pipeline with these outputs.
Pipeline pipelineOf(std::vector<Output> outputs);

/// The expressions in which a stage reads others.
Exprs rootsOf(const Stage& stage);
/// A `Map` stage with no reduction.
bool isPlainMap(const Stage& stage);
/// Whether the stage is part of the pipeline, and is no output and has no readers but these.
bool isReadOnlyBy(const Pipeline& pipeline, const Stage& stage, std::span<const Stage* const> readers);

}  // namespace rise::stages
