// Statements about sizes, with negations pushed to the comparisons.
#pragma once

#include <vector>

#include "core/size.hpp"

namespace rise {

class Condition {
 public:
  enum class Kind {
    NonNegative,  ///< `size() >= 0`
    Zero,         ///< `size() == 0`
    NonZero,      ///< `size() != 0`
    All,          ///< Each of `parts()`; true where there are none
    Any,          ///< One of `parts()`; false where there are none
  };

  /// True.
  Condition() = default;
  static Condition constant(bool value);
  static Condition compare(Kind kind, const Size& size);
  static Condition join(Kind kind, const std::vector<Condition>& parts);

  Kind kind() const { return kind_; }
  const Size& size() const { return size_; }
  const std::vector<Condition>& parts() const { return parts_; }
  bool isComparison() const { return kind_ != Kind::All && kind_ != Kind::Any; }
  bool isTrue() const { return kind_ == Kind::All && parts_.empty(); }
  bool isFalse() const { return kind_ == Kind::Any && parts_.empty(); }

  bool operator==(const Condition& other) const;

 private:
  Kind kind_ = Kind::All;
  Size size_;
  std::vector<Condition> parts_;
};

Condition atLeast(const Size& left, const Size& right);
Condition atMost(const Size& left, const Size& right);
Condition less(const Size& left, const Size& right);
Condition equal(const Size& left, const Size& right);
Condition divides(const Size& divisor, const Size& size);
/// `0 <= index < length`
Condition within(const Size& index, const Size& length);
Condition operator&&(const Condition& left, const Condition& right);
Condition operator||(const Condition& left, const Condition& right);
Condition operator!(const Condition& condition);
/// `test ? whenTrue : whenFalse`
Condition choose(const Condition& test, const Condition& whenTrue, const Condition& whenFalse);

/// The condition with each comparison replaced.
Condition replaceComparisons(const Condition& condition, const std::function<Condition(const Condition&)>& replace);
void forEachComparison(const Condition& condition, const std::function<void(const Condition&)>& visit);
Condition substitute(const Condition& condition, const SizeSubstitution& substitution);
bool evaluate(const Condition& condition, const SizeValues& values);
void collectVariables(const Condition& condition, std::set<Symbol>& variables);

/// Writes `&&`, `||` and the comparisons as both RISE and C spell them, and the two sides of each with `print`.
std::string toString(const Condition& condition, const std::function<std::string(const Size&)>& print);
/// In RISE's syntax.
std::string toString(const Condition& condition);

}  // namespace rise
