// From a term to the stage graph, by symbolic evaluation.
#pragma once

#include "core/target.hpp"
#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// The value of a term in the form that `betaNormalise` gives. Each array that it computes becomes a stage over the
/// axes that it depends on, and nothing is fused yet. There is no value where the term must stay as it is written: it
/// holds streams, or vectors pass between its parts.
std::optional<Value> evaluate(Graph& graph, const Term& term, FloatMode floatMode);

}  // namespace rise::stages
