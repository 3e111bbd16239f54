#include "rewrite/matches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "rewrite/traversal.hpp"

namespace rise {
namespace {

/// Collects matches until there are `wanted`, and then gives the outcome of the last. The steps of the others are
/// taken back, and do not count against the limits.
Outcome search(const Strategy& s, std::size_t wanted, const Term& term, const Place& place, Derivation& derivation,
               std::vector<Site>& matches) {
  const Derivation::Mark start = derivation.mark();
  const Strategy attempt = [&](const Term& candidate, const Place& at) -> Outcome {
    Outcome outcome = s(candidate, at);
    if (outcome) {
      const Term body = at.bodyWith(outcome.term);
      const bool isNew = outcome.term == candidate ? !candidate.is(TermKind::Let)
                                                   : std::ranges::count(matches, body, &Site::body) == 0;
      if (isNew) matches.push_back({candidate, outcome.term, body});
      if (matches.size() == wanted) return outcome;
    }
    derivation.rewind(start);
    return {{}, std::move(outcome.failure)};
  };
  Outcome outcome = traverse::topDown(attempt, term, place);
  // A `let` is no place, but a strategy that finds its own places may need to see all of one.
  if (!outcome && term.is(TermKind::Let)) outcome.term = attempt(term, place).term;
  return outcome;
}

}  // namespace

std::vector<Site> matchesIn(const Strategy& s, const Term& term, const Place& place, Derivation& derivation) {
  std::vector<Site> matches;
  search(s, SIZE_MAX, term, place, derivation, matches);
  const Outcome atTop = s(term, place);
  const auto same = atTop ? std::ranges::find(matches, place.bodyWith(atTop.term), &Site::body) : matches.end();
  if (same != matches.end()) same->isAtTop = true;
  return matches;
}

Outcome atMatch(const Strategy& s, std::size_t number, const Term& term, const Place& place, Derivation& derivation) {
  if (number == 0) return refusal(Failure::Closeness::Blocked, term, "matches are counted from 1");
  std::vector<Site> matches;
  Outcome outcome = search(s, number, term, place, derivation, matches);
  if (outcome || matches.empty()) return outcome;
  return refusal(Failure::Closeness::Blocked, term, fmt::format("the last match is number {}", matches.size()));
}

}  // namespace rise
