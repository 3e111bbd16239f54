// Interval arithmetic for the range analysis. It settles most questions, which are about indices into short arrays.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fact_entry.hpp"

namespace rise {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Bounds anything = {-infinity, infinity};
/// Integers below this, and the sum of two, are exact as doubles.
constexpr double largest = 0x1p51;

Bounds exact(const Bounds& bounds) {
  return {bounds.low < -largest ? -infinity : std::min(bounds.low, largest),
          bounds.high > largest ? infinity : std::max(bounds.high, -largest)};
}

Bounds only(std::int64_t number) { return exact({static_cast<double>(number), static_cast<double>(number)}); }

Bounds operator*(const Bounds& left, const Bounds& right) {
  const auto times = [](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; };
  const auto [low, high] = std::minmax({times(left.low, right.low), times(left.low, right.high),
                                        times(left.high, right.low), times(left.high, right.high)});
  return exact({low, high});
}

Bounds boundsOf(const Facts::Entry* newest, const Atom& atom) {
  if (atom.kind == AtomKind::Variable) {
    const Facts::Entry* range = rangeOf(newest, atom.variable);
    if (range == nullptr) return {0, infinity};
    return {roughBounds(range->older.get(), range->low).low, roughBounds(range->older.get(), range->high).high};
  }
  const Bounds left = roughBounds(newest, atom.left);
  const Bounds right = roughBounds(newest, atom.right);
  if (atom.kind == AtomKind::Min) return {std::min(left.low, right.low), std::min(left.high, right.high)};
  if (atom.kind == AtomKind::Max) return {std::max(left.low, right.low), std::max(left.high, right.high)};
  if (right.low < 1) return anything;
  if (atom.kind == AtomKind::Modulo) return {0, right.high - 1};
  if (right.low != right.high) return {std::min(left.low, 0.0), std::max(left.high, 0.0)};
  return {std::floor(left.low / right.low), std::floor(left.high / right.low)};
}

}  // namespace

Bounds roughBounds(const Facts::Entry* newest, const Size& size) {
  Bounds total = only(size.offset());
  for (const Monomial& monomial : size.monomials()) {
    Bounds term = only(monomial.coefficient);
    for (const AtomPointer& atom : monomial.factors) term = term * boundsOf(newest, *atom);
    total = exact({total.low + term.low, total.high + term.high});
  }
  return total;
}

}  // namespace rise
