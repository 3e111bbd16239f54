#include "rewrite/conditions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/support.hpp"
#include "rewrite/normal_form.hpp"
#include "rewrite/properties.hpp"

namespace rise {
namespace {

struct Question {
  std::span<const Term> terms;
  const Target& target;
};

bool mayRegroup(const Question& question) {
  const auto holdsFloats = [](const Leaf& leaf) { return isFloat(leaf.type); };
  return question.target.floatMode != FloatMode::Strict ||
         std::ranges::none_of(leavesOf(question.terms[0].type()), holdsFloats);
}

struct NamedPredicate {
  std::string_view name;
  std::size_t arity;
  bool (*test)(const Question&);
};

constexpr auto predicates = std::to_array<NamedPredicate>({
    {"cannotFail", 1, [](const Question& q) { return cannotFail(q.terms[0]); }},
    {"hasConstantLength", 1,
     [](const Question& q) { return q.terms[0].type().isSequence() && q.terms[0].type().length().constant(); }},
    {"isAssociative", 1, [](const Question& q) { return isAssociative(q.terms[0]); }},
    {"isCommutative", 1, [](const Question& q) { return isCommutative(q.terms[0]); }},
    {"isConstant", 1, [](const Question& q) { return q.terms[0].freeVariables().empty(); }},
    {"isLayout", 1, [](const Question& q) { return isLayout(q.terms[0]); }},
    {"isNeutral", 2,
     [](const Question& q) {
       const Term neutral = neutralElement(q.terms[0]);
       return neutral && neutral == q.terms[1];
     }},
    {"isScalar", 1, [](const Question& q) { return q.terms[0].type().is(TypeKind::Scalar); }},
    {"mayRegroup", 1, [](const Question& q) { return isData(q.terms[0].type()) && mayRegroup(q); }},
});

/// A variable that a `let` binds to literals stands for those.
Term resolved(const Term& term, const Place& place) {
  const Term definition = term.is(TermKind::Variable) ? place.definitionOf(term.symbol()) : Term();
  return unlabelled(definition && definition.freeVariables().empty() ? definition : term);
}

}  // namespace

bool holds(const Predicate& predicate, std::span<const Term> operands, const Place& place, const Target& target) {
  const auto* known = std::ranges::find(predicates, predicate.name, &NamedPredicate::name);
  if (known == predicates.end()) {
    const auto names = mapped(predicates, [](const NamedPredicate& each) { return std::string(each.name); });
    const auto closest = closestName(predicate.name, names);
    userError(predicate.span, fmt::format("there is no predicate named `{}`", predicate.name),
              closest ? std::vector{fmt::format("did you mean `{}`?", *closest)} : std::vector<std::string>{});
  }
  if (operands.size() != known->arity) {
    userError(predicate.span,
              fmt::format("`{}` takes {} argument(s), not {}", known->name, known->arity, operands.size()));
  }
  const auto terms = mapped(operands, [&](const Term& operand) { return resolved(operand, place); });
  return known->test({terms, target});
}

}  // namespace rise
