// Searches the programs that a few moves lead to, for the one that runs fastest on a job's device.
#pragma once

#include "executor/search/search.hpp"

namespace rise {

struct Exploration {
  /// Strategies to apply, each at any one place. Without any, the module's own rules and strategies.
  std::vector<std::string> moves;
  /// The most moves in one candidate.
  std::size_t depth = 4;
  /// What is applied to each candidate after its moves.
  std::optional<std::string> then;
};

/// Starts from the result of the job's strategy, or without one from the source. The baseline is `auto`, and each
/// candidate is a strategy expression that can be given as it is.
SearchResult explore(const Job& job, const Arguments& arguments, const Exploration& exploration,
                     const SearchSettings& settings);

}  // namespace rise
