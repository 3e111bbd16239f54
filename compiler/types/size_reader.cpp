#include "types/size_reader.hpp"

#include <algorithm>
#include <limits>

#include "core/index_arithmetic.hpp"
#include "types/signature.hpp"

namespace rise {
namespace {

void addOnce(std::vector<Size>& sizes, const Size& size) {
  if (std::ranges::find(sizes, size) == sizes.end()) sizes.push_back(size);
}

}  // namespace

void SizeReader::define(const Symbol& variable, const Term& value) {
  if (value.type() == ScalarType::I64 || value.type() == ScalarType::Bool) values_.emplace(variable, value);
}

std::optional<Size> SizeReader::size(const Term& term, std::vector<Size>& divisors) {
  if (term.type() != ScalarType::I64) return std::nullopt;
  switch (term.kind()) {
    case TermKind::Literal: return term.value().integer();
    case TermKind::SizeValue: return term.size();
    case TermKind::Let: return size(term.body(), divisors);
    case TermKind::Variable: {
      if (!values_.contains(term.symbol())) return std::nullopt;
      const auto [entry, isNew] = sizes_.try_emplace(term.symbol());
      Reading& reading = entry->second;
      if (isNew) reading.size = size(values_.at(term.symbol()), reading.divisors);
      for (const Size& divisor : reading.divisors) addOnce(divisors, divisor);
      return reading.size;
    }
    default: break;
  }
  const Call call = callOf(term);
  const auto primitive = call.saturated();
  if (!primitive || primitive == Primitive::Foreign || infoOf(*primitive).level != Level::Scalar) return std::nullopt;
  auto left = size(call.arguments[0], divisors);
  if (left && primitive == Primitive::Cast) return left;
  if (left && primitive == Primitive::Neg) return -*left;
  const auto right = left && call.arguments.size() == 2 ? size(call.arguments[1], divisors) : std::nullopt;
  if (!left || !right) return std::nullopt;
  if (primitive == Primitive::ShiftLeft || primitive == Primitive::ShiftRight) {
    const std::int64_t count = right->constant().value_or(-1);
    if (count < 0 || count >= std::numeric_limits<std::int64_t>::digits) return std::nullopt;
    const Size power = std::int64_t{1} << count;
    return primitive == Primitive::ShiftLeft ? *left * power : *left / power;
  }
  if (primitive == Primitive::Div || primitive == Primitive::Rem) addOnce(divisors, *right);
  return sizeArithmetic(*primitive, *left, *right);
}

std::optional<Condition> SizeReader::condition(const Term& term) {
  if (term.is(TermKind::Literal)) return Condition::constant(term.value().integer() != 0);
  if (term.is(TermKind::Let)) return condition(term.body());
  if (term.is(TermKind::Variable) && values_.contains(term.symbol())) return condition(values_.at(term.symbol()));
  if (term.is(TermKind::If)) {
    const auto test = condition(term.children()[0]);
    const auto whenTrue = condition(term.children()[1]);
    const auto whenFalse = condition(term.children()[2]);
    if (!test || !whenTrue || !whenFalse) return std::nullopt;
    return choose(*test, *whenTrue, *whenFalse);
  }
  const Call call = callOf(term);
  const auto primitive = call.saturated();
  if (primitive == Primitive::Not) {
    const auto inner = condition(call.arguments[0]);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (!primitive || call.arguments.size() != 2) return std::nullopt;
  std::vector<Size> divisors;
  const auto left = size(call.arguments[0], divisors);
  const auto right = size(call.arguments[1], divisors);
  return left && right ? indexComparison(*primitive, *left, *right) : std::nullopt;
}

}  // namespace rise
