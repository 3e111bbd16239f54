// Sizes and conditions as terms that compute them.
#pragma once

#include "rewrite/stages/graph.hpp"

namespace rise::stages {

/// An `i64`. Division rounds down in sizes and toward zero in terms, so a dividend that `facts` do not show to be
/// natural is shifted first.
Term integerTerm(const Graph& graph, const Size& size, const Facts& facts);
/// A `bool`.
Term conditionTerm(const Graph& graph, const Condition& condition, const Facts& facts);

}  // namespace rise::stages
