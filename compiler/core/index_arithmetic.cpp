#include "core/index_arithmetic.hpp"

#include <algorithm>

namespace rise {
namespace {

/// Beyond these limits the arithmetic is more likely a hash, which wraps, than an index.
bool isModest(const Size& size) {
  constexpr std::int64_t largestCoefficient = std::int64_t{1} << 40U;
  constexpr std::size_t highestDegree = 6;
  constexpr std::size_t mostAtoms = 200;
  const auto fits = [](std::int64_t number) { return number > -largestCoefficient && number < largestCoefficient; };
  return fits(size.offset()) && atomCount(size) <= mostAtoms &&
         std::ranges::all_of(size.monomials(), [&](const Monomial& monomial) {
           return fits(monomial.coefficient) && monomial.factors.size() <= highestDegree;
         });
}

std::optional<Size> apply(Primitive primitive, const Size& left, const Size& right, const Facts& facts) {
  switch (primitive) {
    case Primitive::Add: return left + right;
    case Primitive::Sub: return left - right;
    case Primitive::Mul: return left * right;
    case Primitive::Neg: return -left;
    case Primitive::Abs: return facts.simplify(max(left, -left));
    case Primitive::Min: return facts.simplify(min(left, right));
    case Primitive::Max: return facts.simplify(max(left, right));
    case Primitive::Div:
    case Primitive::Rem:
      if (!facts.proves(atLeast(left, 0) && atLeast(right, 1))) return std::nullopt;
      return facts.simplify(primitive == Primitive::Div ? left / right : left % right);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Size> indexArithmetic(Primitive primitive, std::span<const Size> operands, const Facts& facts) {
  if (!std::ranges::all_of(operands, isModest)) return std::nullopt;
  try {
    const auto result = apply(primitive, operands.front(), operands.back(), facts);
    return result && isModest(*result) ? result : std::nullopt;
  } catch (const Diagnostic& diagnostic) {
    if (diagnostic.fault != Fault::Limit) throw;
    return std::nullopt;
  }
}

std::optional<Condition> indexComparison(Primitive primitive, const Size& left, const Size& right) {
  if (!isModest(left) || !isModest(right)) return std::nullopt;
  switch (primitive) {
    case Primitive::Equal: return equal(left, right);
    case Primitive::NotEqual: return !equal(left, right);
    case Primitive::Less: return less(left, right);
    case Primitive::LessEqual: return atMost(left, right);
    case Primitive::Greater: return !atMost(left, right);
    case Primitive::GreaterEqual: return atLeast(left, right);
    default: return std::nullopt;
  }
}

std::optional<Size> sizeOf(const Term& term, const Facts& facts) {
  if (term.type() != ScalarType::I64 || !term.freeVariables().empty()) return std::nullopt;
  if (term.is(TermKind::SizeValue)) return term.size();
  if (term.is(TermKind::Literal)) return term.value().integer();
  const Call call = callOf(term);
  const auto primitive = call.saturated();
  if (!primitive) return std::nullopt;
  std::vector<Size> operands;
  for (const Term& argument : call.arguments) {
    const auto operand = sizeOf(argument, facts);
    if (!operand) return std::nullopt;
    operands.push_back(*operand);
  }
  return indexArithmetic(*primitive, operands, facts);
}

std::optional<Condition> conditionOf(const Term& term, const Facts& facts) {
  if (term.type() != ScalarType::Bool) return std::nullopt;
  if (term.is(TermKind::Literal)) return Condition::constant(term.value().integer() != 0);
  if (term.is(TermKind::If)) {
    const auto test = conditionOf(term.children()[0], facts);
    if (!test) return std::nullopt;
    const auto whenTrue = conditionOf(term.children()[1], facts.assuming(*test));
    const auto whenFalse = conditionOf(term.children()[2], facts.assuming(!*test));
    if (!whenTrue || !whenFalse) return std::nullopt;
    return choose(*test, *whenTrue, *whenFalse);
  }
  const Call call = callOf(term);
  const auto primitive = call.saturated();
  if (!primitive) return std::nullopt;
  if (primitive == Primitive::Not) {
    const auto operand = conditionOf(call.arguments[0], facts);
    return operand ? std::optional(!*operand) : std::nullopt;
  }
  const auto left = sizeOf(call.arguments.front(), facts);
  const auto right = sizeOf(call.arguments.back(), facts);
  return left && right ? indexComparison(*primitive, *left, *right) : std::nullopt;
}

}  // namespace rise
