// The named predicates of a rule's `if`.
#pragma once

#include "core/target.hpp"
#include "rewrite/place.hpp"
#include "types/rule.hpp"

namespace rise {

/// Whether the predicate is true of these terms, which are in normal form and stand at `place`.
/// Throws a diagnostic where there is no such predicate, or it takes another number of terms.
bool holds(const Predicate& predicate, std::span<const Term> operands, const Place& place, const Target& target);

/// Whether sums of this type may be computed in another order.
bool mayRegroup(const Type& type, const Target& target);

/// A predicate as a rule calls it, and where it holds.
struct PredicateSummary {
  std::string_view call;
  std::string_view meaning;
};
std::vector<PredicateSummary> predicateSummaries();

}  // namespace rise
