#include "types/matching.hpp"

namespace rise {

bool TypeMatcher::match(const Type& pattern, const Type& actual) {
  if (pattern.is(TypeKind::Variable)) {
    const auto [bound, isNew] = substitution.types.try_emplace(pattern.symbol(), actual);
    if (isNew || bound->second == actual) return true;
    if (!sameStructure(bound->second, actual)) return false;
    conditions_.push_back(equalSizes(bound->second, actual));
    return true;
  }
  if (pattern.kind() != actual.kind() || pattern.children().size() != actual.children().size()) return false;
  if (pattern.is(TypeKind::Scalar)) return pattern.scalar() == actual.scalar();
  if (pattern.isSequence()) match(pattern.length(), actual.length());
  for (std::size_t part = 0; part < pattern.children().size(); ++part) {
    if (!match(pattern.children()[part], actual.children()[part])) return false;
  }
  return true;
}

void TypeMatcher::match(const Size& pattern, const Size& actual) {
  const auto variable = pattern.variable();
  if (!variable || !substitution.sizes.try_emplace(*variable, actual).second) waiting_.push_back({pattern, actual});
}

bool TypeMatcher::solveOne(const Equation& equation) {
  std::set<Symbol> unknowns;
  collectVariables(equation.pattern, unknowns);
  std::erase_if(unknowns, [&](const Symbol& variable) { return substitution.sizes.contains(variable); });
  if (unknowns.empty()) {
    conditions_.push_back(equal(substitute(equation.pattern, substitution.sizes), equation.actual));
    return true;
  }
  const Symbol unknown = *unknowns.begin();
  const auto coefficient = coefficientOf(equation.pattern, unknown);
  if (unknowns.size() > 1 || !coefficient) return false;

  Size factor = substitute(*coefficient, substitution.sizes);
  Size multiple = equation.actual - substitute(equation.pattern - *coefficient * Size(unknown), substitution.sizes);
  if (factor.constant().value_or(0) < 0) {
    factor = -factor;
    multiple = -multiple;
  }
  conditions_.push_back(atLeast(factor, 1) && atLeast(multiple, 0) && divides(factor, multiple));
  substitution.sizes.emplace(unknown, multiple / factor);
  return true;
}

std::optional<Condition> TypeMatcher::solve() {
  while (!waiting_.empty()) {
    if (std::erase_if(waiting_, [&](const Equation& equation) { return solveOne(equation); }) == 0) return std::nullopt;
  }
  return Condition::join(Condition::Kind::All, conditions_);
}

Condition equalSizes(const Type& left, const Type& right) {
  if (left == right || left.kind() != right.kind()) return {};
  Condition result = left.isSequence() ? equal(left.length(), right.length()) : Condition();
  for (std::size_t part = 0; part < left.children().size(); ++part) {
    result = result && equalSizes(left.children()[part], right.children()[part]);
  }
  return result;
}

}  // namespace rise
