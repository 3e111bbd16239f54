#include "rewrite/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/index_arithmetic.hpp"
#include "core/support.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"
#include "rewrite/separation.hpp"

namespace rise {
namespace {

struct Question {
  std::span<const Term> terms;
  const Place& place;
  const Target& target;

  const Type& type() const { return terms[0].type(); }
  /// A variable that a `let` binds to a constant or a layout stands for that.
  Term value(std::size_t position) const { return seenThrough(terms[position], place); }
};

bool holdsOnly(const Type& type, bool (*wanted)(ScalarType)) {
  return isData(type) && std::ranges::all_of(leavesOf(type), wanted, &Leaf::type);
}

bool isIndexInto(const Question& q) {
  if (!q.terms[1].type().isSequence()) return false;
  const Facts& facts = q.place.facts();
  const auto position = sizeOf(q.terms[0], facts);
  return isInside(q.terms[0], q.terms[1]) || (position && facts.proves(within(*position, q.terms[1].type().length())));
}

bool occursIn(const Term& part, const Term& term) {
  if (part.is(TermKind::Variable)) return term.uses(part.symbol());
  if (term.nodeCount() < part.nodeCount()) return false;
  return term == part || std::ranges::any_of(term.children(), [&](const Term& child) { return occursIn(part, child); });
}

struct NamedPredicate {
  PredicateSummary summary;
  bool (*test)(const Question&);

  std::string name() const { return std::string(summary.call.substr(0, summary.call.find('('))); }
  std::size_t arity() const { return std::ranges::count(summary.call, '?'); }
};

using Q = const Question&;

constexpr auto predicates = std::to_array<NamedPredicate>({
    {{"cannotFail(?e)", "No index in it can be out of range, so it may be computed where nothing asked for it"},
     [](Q q) { return cannotFail(q.terms[0]); }},
    {{"isIndexInto(?i, ?xs)", "The index is sure to lie in the array"}, isIndexInto},
    {{"isLayout(?e)", "It only picks and arranges elements"}, [](Q q) { return isLayout(q.value(0)); }},
    {{"isConstant(?e)", "It uses no variable"}, [](Q q) { return q.value(0).freeVariables().empty(); }},
    {{"uses(?e, ?x)", "The variable or term `?x` occurs in `?e`"},
     [](Q q) { return occursIn(unlabelled(q.terms[1]), q.terms[0]); }},
    {{"isAssociative(?op)",
      "It is `+`, `*`, `min`, `max`, a logical or a bit operator, also component by component on tuples"},
     [](Q q) { return isAssociative(q.terms[0]); }},
    {{"isCommutative(?op)", "The same"}, [](Q q) { return isCommutative(q.terms[0]); }},
    {{"isNeutral(?op, ?e)", "`?e` is the neutral element of such an operator"},
     [](Q q) {
       const Term neutral = neutralElement(q.terms[0]);
       return neutral && neutral == q.value(1);
     }},
    {{"isOuterProduct(?w, ?v, ?h)", "All are constants, and `?w[i][j]` is `?v[i] * ?h[j]`"},
     [](Q q) { return isOuterProduct(q.terms[0], q.terms[1], q.terms[2], q.place); }},
    {{"mayRegroup(?e)", "Its type holds no floats, or `--strict-fp` is off"},
     [](Q q) { return isData(q.type()) && mayRegroup(q.type(), q.target); }},
    {{"fastMath(?e)", "Its type holds no floats, or `--fast-math` is on"},
     [](Q q) {
       return q.target.floatMode == FloatMode::Fast || mayRegroup(q.type(), {.floatMode = FloatMode::Strict});
     }},
    {{"isInteger(?e)", "Its type holds only integers"}, [](Q q) { return holdsOnly(q.type(), isInteger); }},
    {{"isFloat(?e)", "Its type holds only floats"}, [](Q q) { return holdsOnly(q.type(), isFloat); }},
    {{"isScalar(?e)", "It is a scalar"}, [](Q q) { return q.type().is(TypeKind::Scalar); }},
    {{"isArray(?e)", "It is an array"}, [](Q q) { return q.type().is(TypeKind::Array); }},
    {{"isTuple(?e)", "It is a tuple"}, [](Q q) { return q.type().is(TypeKind::Tuple); }},
    {{"isVector(?e)", "It is a vector"}, [](Q q) { return q.type().is(TypeKind::Vector); }},
    {{"hasConstantLength(?xs)", "Its length is a number"},
     [](Q q) { return q.type().isSequence() && q.type().length().constant(); }},
});

}  // namespace

bool mayRegroup(const Type& type, const Target& target) {
  return target.floatMode != FloatMode::Strict || holdsOnly(type, [](ScalarType each) { return !isFloat(each); });
}

std::vector<PredicateSummary> predicateSummaries() { return mapped(predicates, std::mem_fn(&NamedPredicate::summary)); }

bool holds(const Predicate& predicate, std::span<const Term> operands, const Place& place, const Target& target) {
  const auto* known = std::ranges::find(predicates, predicate.name, &NamedPredicate::name);
  if (known == predicates.end()) {
    const auto names = mapped(predicates, std::mem_fn(&NamedPredicate::name));
    const auto closest = closestName(predicate.name, names);
    userError(predicate.span, fmt::format("there is no predicate named `{}`", predicate.name),
              closest ? std::vector{fmt::format("did you mean `{}`?", *closest)} : std::vector<std::string>{});
  }
  if (operands.size() != known->arity()) {
    userError(predicate.span,
              fmt::format("`{}` takes {} argument(s), not {}", predicate.name, known->arity(), operands.size()));
  }
  return known->test({operands, place, target});
}

}  // namespace rise
