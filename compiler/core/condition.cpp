#include "core/condition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/support.hpp"

namespace rise {
namespace {

using Kind = Condition::Kind;

bool holds(Kind kind, std::int64_t value) {
  return kind == Kind::NonNegative ? value >= 0 : (value == 0) == (kind == Kind::Zero);
}

}  // namespace

Condition Condition::constant(bool value) {
  Condition condition;
  condition.kind_ = value ? Kind::All : Kind::Any;
  return condition;
}

Condition Condition::compare(Kind kind, const Size& size) {
  if (size.constant()) return constant(holds(kind, size.offset()));
  std::int64_t factor = 0;
  for (const Monomial& monomial : size.monomials()) factor = std::gcd(factor, monomial.coefficient);
  if (kind != Kind::NonNegative && size.offset() % factor != 0) return constant(kind == Kind::NonZero);
  Condition condition;
  condition.kind_ = kind;
  condition.size_ = factor == 1 ? size : size / factor;
  if (kind != Kind::NonNegative && size.monomials()[0].coefficient < 0) condition.size_ = -condition.size_;
  return condition;
}

Condition Condition::join(Kind kind, const std::vector<Condition>& parts) {
  Condition joined;
  joined.kind_ = kind;
  const auto add = [&](const Condition& part) {
    for (Condition& earlier : joined.parts_) {
      if (earlier == part) return;
      if (earlier.kind_ != Kind::NonNegative || part.kind_ != Kind::NonNegative) continue;
      if (earlier.size_.withOffset(0) != part.size_.withOffset(0)) continue;
      if ((part.size_.offset() < earlier.size_.offset()) == (kind == Kind::All)) earlier = part;
      return;
    }
    joined.parts_.push_back(part);
  };
  for (const Condition& part : parts) {
    if (part.kind_ == kind && joined.parts_.empty()) {
      joined.parts_ = part.parts_;
    } else if (part.kind_ == kind) {
      std::ranges::for_each(part.parts_, add);
    } else if (part.isTrue() || part.isFalse()) {
      return part;
    } else {
      add(part);
    }
  }
  return joined.parts_.size() == 1 ? joined.parts_[0] : joined;
}

bool Condition::operator==(const Condition& other) const {
  return kind_ == other.kind_ && size_ == other.size_ && parts_ == other.parts_;
}

Condition atLeast(const Size& left, const Size& right) { return Condition::compare(Kind::NonNegative, left - right); }

Condition atMost(const Size& left, const Size& right) { return Condition::compare(Kind::NonNegative, right - left); }

Condition less(const Size& left, const Size& right) { return atMost(left + 1, right); }

Condition equal(const Size& left, const Size& right) { return Condition::compare(Kind::Zero, left - right); }

Condition divides(const Size& divisor, const Size& size) { return equal(size % divisor, 0); }

Condition within(const Size& index, const Size& length) { return atLeast(index, 0) && less(index, length); }

Condition operator&&(const Condition& left, const Condition& right) {
  return Condition::join(Kind::All, {left, right});
}

Condition operator||(const Condition& left, const Condition& right) {
  return Condition::join(Kind::Any, {left, right});
}

Condition operator!(const Condition& condition) {
  switch (condition.kind()) {
    case Kind::NonNegative: return less(condition.size(), 0);
    case Kind::Zero: return Condition::compare(Kind::NonZero, condition.size());
    case Kind::NonZero: return Condition::compare(Kind::Zero, condition.size());
    default:
      return Condition::join(condition.kind() == Kind::All ? Kind::Any : Kind::All,
                             mapped(condition.parts(), [](const Condition& part) { return !part; }));
  }
}

Condition choose(const Condition& test, const Condition& whenTrue, const Condition& whenFalse) {
  if (whenTrue.isTrue()) return test || whenFalse;
  if (whenFalse.isTrue()) return !test || whenTrue;
  return (test && whenTrue) || (!test && whenFalse);
}

Condition replaceComparisons(const Condition& condition, const std::function<Condition(const Condition&)>& replace) {
  if (condition.isComparison()) return replace(condition);
  return Condition::join(condition.kind(), mapped(condition.parts(), [&](const Condition& part) {
                           return replaceComparisons(part, replace);
                         }));
}

void forEachComparison(const Condition& condition, const std::function<void(const Condition&)>& visit) {
  if (condition.isComparison()) visit(condition);
  for (const Condition& part : condition.parts()) forEachComparison(part, visit);
}

Condition substitute(const Condition& condition, const SizeSubstitution& substitution) {
  return replaceComparisons(condition, [&](const Condition& comparison) {
    return Condition::compare(comparison.kind(), substitute(comparison.size(), substitution));
  });
}

bool evaluate(const Condition& condition, const SizeValues& values) {
  if (condition.isComparison()) return holds(condition.kind(), evaluate(condition.size(), values));
  const auto partHolds = [&](const Condition& part) { return evaluate(part, values); };
  return condition.kind() == Kind::All ? std::ranges::all_of(condition.parts(), partHolds)
                                       : std::ranges::any_of(condition.parts(), partHolds);
}

void collectVariables(const Condition& condition, std::set<Symbol>& variables) {
  forEachComparison(condition, [&](const Condition& comparison) { collectVariables(comparison.size(), variables); });
}

std::string toString(const Condition& condition, const std::function<std::string(const Size&)>& print) {
  if (condition.isComparison()) {
    // Each side gets what is positive there, so that nothing is subtracted.
    const Size& size = condition.size();
    std::vector<Monomial> positive;
    std::ranges::copy_if(size.monomials(), std::back_inserter(positive),
                         [](const Monomial& monomial) { return monomial.coefficient > 0; });
    const Size left = Size::sum(positive, std::max<std::int64_t>(size.offset(), 0));
    const Size right = left - size;
    if (condition.kind() != Kind::NonNegative) {
      return fmt::format("{} {} {}", print(left), condition.kind() == Kind::Zero ? "==" : "!=", print(right));
    }
    if (right.constant()) return fmt::format("{} >= {}", print(left), print(right));
    if (right.offset() > 0) return fmt::format("{} < {}", print(right - 1), print(left));
    return fmt::format("{} <= {}", print(right), print(left));
  }
  if (condition.parts().empty()) return condition.isTrue() ? "true" : "false";
  std::string text;
  for (const Condition& part : condition.parts()) {
    if (!text.empty()) text += condition.kind() == Kind::All ? " && " : " || ";
    text += part.isComparison() ? toString(part, print) : "(" + toString(part, print) + ")";
  }
  return text;
}

std::string toString(const Condition& condition) {
  return toString(condition, [](const Size& size) { return toString(size); });
}

}  // namespace rise
