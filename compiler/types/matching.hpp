// One-way matching of types and sizes that hold unknowns against actual ones.
#pragma once

#include "core/condition.hpp"
#include "core/type.hpp"

namespace rise {

/// Every variable of a pattern is an unknown, unless `substitution` binds it already. Copy it to backtrack.
class TypeMatcher {
 public:
  TypeSubstitution substitution;

  /// False where the structures differ. Binds type variables and plain size variables; other sizes wait for `solve`.
  bool match(const Type& pattern, const Type& actual);
  void match(const Size& pattern, const Size& actual);

  /// Solves each waiting size that is linear in its one unknown, such as `4*n+2`, and gives what must hold for all
  /// patterns to equal their actual sizes with natural unknowns. Nothing where a waiting size stays unsolved.
  std::optional<Condition> solve();

 private:
  struct Equation {
    Size pattern;
    Size actual;
  };
  bool solveOne(const Equation& equation);

  std::vector<Equation> waiting_;
  std::vector<Condition> conditions_;
};

/// What makes the sizes of two types of one structure equal.
Condition equalSizes(const Type& left, const Type& right);

}  // namespace rise
