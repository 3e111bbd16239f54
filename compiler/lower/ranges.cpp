#include "lower/ranges.hpp"

#include <algorithm>

namespace rise::lowering {
namespace {

using loops::Operand;

/// Bounds stay below this, so that comparing two never leaves 64 bits.
constexpr std::int64_t largest = std::int64_t{1} << 60;

/// A side that is missing is bounded only by a 64-bit type.
struct Range {
  std::optional<Size> low;
  std::optional<Size> high;
};

Range rangeOf(ScalarType type) {
  if (type == ScalarType::Bool) return {0, 1};
  if (type == ScalarType::U64) return {.low = 0};
  if (type == ScalarType::I64 || isFloat(type)) return {};
  return {Scalar::lowest(type).integer(), Scalar::highest(type).integer()};
}

bool isConstant(const Range& range) {
  return range.low && range.high && range.low->constant() && range.high->constant();
}

std::int64_t magnitudeOf(const Range& range) {
  return std::max(std::abs(range.low->offset()), std::abs(range.high->offset()));
}

std::optional<Size> ofBoth(AtomKind kind, const std::optional<Size>& left, const std::optional<Size>& right) {
  return left && right ? std::optional(combine(kind, *left, *right)) : std::nullopt;
}

std::optional<Size> ofEither(AtomKind kind, const std::optional<Size>& left, const std::optional<Size>& right) {
  return left && right ? combine(kind, *left, *right) : left ? left : right;
}

/// For an operation that rises or falls with each operand.
Range atCorners(const Range& left, const Range& right,
                const std::function<std::int64_t(std::int64_t, std::int64_t)>& operation) {
  if (!isConstant(left) || !isConstant(right)) return {};
  if (magnitudeOf(left) >= largest / (magnitudeOf(right) + 1)) return {};
  const auto at = [&](const std::optional<Size>& a, const std::optional<Size>& b) {
    return operation(a->offset(), b->offset());
  };
  const auto [low, high] = std::minmax(
      {at(left.low, right.low), at(left.low, right.high), at(left.high, right.low), at(left.high, right.high)});
  return {low, high};
}

}  // namespace

class Ranges::Search {
 public:
  Search(const Ranges& ranges, const Facts& facts) : ranges_(ranges), facts_(facts) {}

  Range of(const Operand& operand) {
    const ScalarType type = loops::typeOf(operand);
    if (const auto size = isInteger(type) ? loops::sizeOf(operand) : std::nullopt) {
      const bool isPlain = size->offset() > -largest && size->offset() < largest && fits({size, size}, type);
      return isPlain ? Range{size, size} : rangeOf(type);
    }
    const auto* variable = std::get_if<loops::Variable>(&operand);
    const auto found = variable != nullptr ? ranges_.definitions_.find(variable->symbol) : ranges_.definitions_.end();
    if (found == ranges_.definitions_.end() || --steps_ < 0) return rangeOf(type);
    return std::visit([&](const auto& definition) { return from(definition); }, found->second);
  }

  bool liesIn(const Range& range, const Size& low, const Size& high) const {
    return range.low && range.high && facts_.proves(atLeast(*range.low, low) && atMost(*range.high, high));
  }

 private:
  bool startsAt(const Range& range, std::int64_t low) const {
    return range.low && facts_.proves(atLeast(*range.low, low));
  }

  /// Whether no value of the range wraps in this type.
  bool fits(const Range& range, ScalarType type) const {
    if (bytesOf(type) == 8) return range.low && range.high && (isSigned(type) || startsAt(range, 0));
    const Range whole = rangeOf(type);
    return liesIn(range, *whole.low, *whole.high);
  }

  /// A side's own conditions are not among the facts, and its indices may be out of scope: it counts by constants.
  Range from(const loops::Merge& merge) {
    const Range first = of(merge.whenTrue);
    const Range second = of(merge.whenFalse);
    if (!isConstant(first) || !isConstant(second)) return rangeOf(merge.result.type);
    return {ofBoth(AtomKind::Min, first.low, second.low), ofBoth(AtomKind::Max, first.high, second.high)};
  }

  Range from(const loops::Compute& compute) {
    const ScalarType type = compute.result.type;
    const Range left = of(compute.operands.front());
    const Range right = compute.operands.size() > 1 ? of(compute.operands.back()) : Range();
    if (compute.primitive == Primitive::Min) {
      return {ofBoth(AtomKind::Min, left.low, right.low), ofEither(AtomKind::Min, left.high, right.high)};
    }
    if (compute.primitive == Primitive::Max) {
      return {ofEither(AtomKind::Max, left.low, right.low), ofBoth(AtomKind::Max, left.high, right.high)};
    }
    const Range exact = unwrapped(compute, left, right);
    return fits(exact, type) ? exact : rangeOf(type);
  }

  Range unwrapped(const loops::Compute& compute, const Range& left, const Range& right) const {
    using enum Primitive;
    switch (compute.primitive) {
      case Cast: return left;
      case Add: return atCorners(left, right, std::plus());
      case Sub: return atCorners(left, right, std::minus());
      case Mul: return atCorners(left, right, std::multiplies());
      case Div: return startsAt(right, 1) ? atCorners(left, right, std::divides()) : Range();
      case Rem:
        if (!right.high || !startsAt(right, 1)) return {};
        return {startsAt(left, 0) ? 0 : 1 - *right.high, *right.high - 1};
      case ShiftRight:
        if (!liesIn(right, 0, 8 * bytesOf(compute.result.type) - 1)) return {};
        return atCorners(left, right, [](std::int64_t a, std::int64_t b) { return a >> b; });
      case BitAnd:
        return {0, ofEither(AtomKind::Min, startsAt(left, 0) ? left.high : std::nullopt,
                            startsAt(right, 0) ? right.high : std::nullopt)};
      default: return {};
    }
  }

  const Ranges& ranges_;
  const Facts& facts_;
  int steps_ = 32;
};

void Ranges::note(const loops::Compute& compute) {
  if (isInteger(compute.result.type)) definitions_.emplace(compute.result.symbol, compute);
}

void Ranges::note(const loops::Merge& merge) {
  if (isInteger(merge.result.type)) definitions_.emplace(merge.result.symbol, merge);
}

bool Ranges::provesWithin(const loops::Operand& integer, const Size& length, const Facts& facts) const {
  Search search(*this, facts);
  return search.liesIn(search.of(integer), 0, length - 1);
}

}  // namespace rise::lowering
