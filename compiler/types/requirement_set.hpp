// Collects requirements, and finds those of terms.
#pragma once

#include <unordered_map>

#include "core/program.hpp"

namespace rise {

/// Of the lower bounds on one expression it keeps only the strongest, so a long pipeline leaves few.
class RequirementSet {
 public:
  /// It binds only where `guard` holds.
  void add(const Requirement& requirement, const Condition& guard = {});
  /// `facts` help to read the conditions of `if`s, and to leave out what holds under those.
  void addThoseOf(const Term& term, const Facts& facts);

  const std::vector<Requirement>& all() const { return requirements_; }
  /// Without those that `facts` and the earlier ones prove.
  std::vector<Requirement> unproved(Facts facts) const;
  /// All of them, taken for granted.
  const Facts& facts();
  /// How often it has changed.
  std::size_t changes() const { return changes_; }

 private:
  std::vector<Requirement> requirements_;
  /// Positions in `requirements_`, by a hash that leaves out a lower bound's constant.
  std::unordered_multimap<std::size_t, std::size_t> positions_;
  std::optional<Facts> facts_;
  std::size_t changes_ = 0;
};

/// Throws a diagnostic for the first that no sizes can meet.
void refuseImpossible(std::span<const Requirement> requirements);

}  // namespace rise
