// Reads `i64` arithmetic in terms as sizes and conditions, so that bounds can be proved and branches decided.
#pragma once

#include "core/facts.hpp"
#include "core/term.hpp"

namespace rise {

/// The result of a scalar primitive on `i64` operands, where it is a size of modest degree and coefficients.
/// Division rounds toward zero in terms and down in sizes, so it counts only where `facts` show that they agree.
std::optional<Size> indexArithmetic(Primitive primitive, std::span<const Size> operands, const Facts& facts);
/// The result of a comparison.
std::optional<Condition> indexComparison(Primitive primitive, const Size& left, const Size& right);

/// The value of a term built from sizes, `i64` literals and arithmetic alone.
std::optional<Size> sizeOf(const Term& term, const Facts& facts);
/// The value of a `bool` term built from comparisons of such terms: the test of an `if` on sizes.
std::optional<Condition> conditionOf(const Term& term, const Facts& facts);

}  // namespace rise
