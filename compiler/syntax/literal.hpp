// Numbers as they are written, and the literals that stand for a program's inputs.
#pragma once

#include "core/tensor.hpp"
#include "syntax/ast.hpp"

namespace rise {

/// A number before it has a type.
struct Numeral {
  /// With its sign and without its suffix; also `inf`, `-inf` and `nan`.
  std::string text;
  std::optional<ScalarType> suffix;

  /// Reads a `Number` node, or the negation of one.
  static std::optional<Numeral> of(const ast::Node& node);
  bool isInteger() const;
  /// Nothing where the type cannot hold it. A float type holds whatever does not overflow.
  std::optional<Scalar> as(ScalarType type) const;
};

/// Whether a cast to this type gives a literal of no other type 64 bits, so that `f64(0.1)` keeps its digits.
inline bool widensLiterals(ScalarType cast) { return bytesOf(cast) == 8 || cast == ScalarType::U32; }

/// Reads `2.5`, `-3`, `true` or `[[1, 2], [3, 4]]` with elements of this type. The shape stops at the first empty
/// array, so `[]` has the shape {0}. Throws a diagnostic where rows differ in length or an element does not fit.
Tensor parseLiteral(const std::shared_ptr<const Source>& source, ScalarType type);

}  // namespace rise
