// A rule as the rewriter sees it: a typed pattern to match, and a right side that is elaborated for each match.
#pragma once

#include "core/program.hpp"
#include "syntax/literal.hpp"
#include "types/matching.hpp"

namespace rise {

struct Expansion {
  Term term;
  /// What its annotations and `require`s ask for, beyond `requirementsOf(term)`.
  std::vector<Requirement> stated;
};

/// `isAssociative(?op)` or `!isLayout(?f)` in a rule's `if`: a call of a name that is no function in scope.
struct Predicate {
  std::string name;
  Span span;
  bool expected = true;
  std::vector<Term> arguments;
};

struct RuleMatch {
  /// For each of `TypedRule::variables`. Where the left side has `?f(x)` under `fun x`, it is the lambda over `x`.
  std::map<Symbol, Term> terms;
  /// The rule's parameters, and the sizes that `TypeMatcher` found for the left side's primitives and variables.
  SizeSubstitution sizes;
  /// The type and the place of the matched term.
  Type type;
  Span span;
};

struct RuleInstance {
  /// The `if`: its size comparisons, and its named predicates. All must hold.
  Condition condition;
  std::vector<Predicate> predicates;
  /// Of the matched type's structure; `equalSizes` says what makes the sizes agree too.
  Expansion right;
};

struct CheckedRule;

/// Both sides are data, in the form that types/module.hpp describes: a rule on functions is applied to further
/// variables, so `map(?f) >> map(?g)` is `map(g, map(f, input))`. Types and sizes hold variables. A pattern
/// variable is a free variable, and stands bare where a function is wanted. `?k` where a size is wanted, as in
/// `split(?k)`, is a size variable, like the `n` of `(?xs: n.t)`.
struct TypedRule {
  /// The `nat` parameters, as size variables.
  std::vector<Symbol> parameters;
  /// The pattern variables that stand for terms.
  std::vector<Term> variables;
  /// A literal whose type the rule leaves open is a free variable too. It matches `Numeral::as` of the term's type.
  std::map<Symbol, Numeral> literals;
  Term left;
  Term right;

  /// Nothing where the matched types are not ones that the rule takes, as a float where it shifts bits or `u8` where
  /// it says `-1`. A lambda that the right side applies is applied as by `build::apply`.
  std::optional<RuleInstance> instantiate(const RuleMatch& match) const;

  std::shared_ptr<const CheckedRule> checked;
  /// For each parameter of `checked`: a variable of `variables`, or the value of a size variable.
  std::vector<Term> arguments;
};

}  // namespace rise
