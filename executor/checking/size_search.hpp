// Finds small random values of size variables that meet a set of conditions, by repairing one broken condition at a
// time.
#pragma once

#include "core/condition.hpp"
#include "core/random.hpp"

namespace rise::checking {

class SizeSearch {
 public:
  /// `hints` are numbers near which something may change.
  SizeSearch(std::set<Symbol> variables, const std::vector<Condition>& conditions, std::vector<std::int64_t> hints);

  std::optional<SizeValues> any(Random& random) const;
  /// The values with one of them lower, and the others changed where they must be.
  std::optional<SizeValues> lowered(SizeValues values, Random& random) const;

 private:
  void add(const Condition& condition);
  /// Takes one of the first `breadth` values that mend a condition.
  std::optional<SizeValues> repaired(SizeValues values, const Symbol& pinned, std::size_t breadth,
                                     Random& random) const;
  std::vector<std::int64_t> mending(const Condition& condition, const Symbol& variable, SizeValues values,
                                    std::size_t breadth) const;

  std::set<Symbol> variables_;
  std::vector<Condition> conditions_;
  std::vector<std::int64_t> hints_;
};

}  // namespace rise::checking
