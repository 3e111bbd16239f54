// The places where a strategy applies, numbered from the outside in. Listing them and acting at one share a walk, so
// `s @ match(i)` is always the one that `--matches` lists as number i.
#pragma once

#include "rewrite/derivation.hpp"

namespace rise {

/// Places that give the same new term count as one.
std::vector<Site> matchesIn(const Strategy& s, const Term& term, const Place& place, Derivation& derivation);

/// Applies `s` at the match with this number, from 1.
Outcome atMatch(const Strategy& s, std::size_t number, const Term& term, const Place& place, Derivation& derivation);

}  // namespace rise
