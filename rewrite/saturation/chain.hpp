// The chain of single rewrites from one term of a search to an equal one, played out on real terms.
#pragma once

#include "rewrite/saturation/search.hpp"

namespace rise::saturation {

struct ChainStep {
  const Rule& rule;
  const Link& link;
  const Term& before;
  const Term& after;
  const Place& place;
  /// False where the step, on its way between two terms, uses a variable that is not bound here, as `0` to `x * 0` may.
  bool isWhole;

  std::string title() const { return titleOf(rule.name, link.direction); }
};

/// Shows each step in turn, from the term `from` at `place`.
void playChain(Search& search, NodeId from, std::span<const Link> links, const Place& place,
               const std::function<void(const ChainStep&)>& visit);

/// Whether the rule, applied afresh and with no e-graph, takes the one term to the other.
bool replays(const Rule& rule, const Term& from, const Term& to, const Place& place);

}  // namespace rise::saturation
