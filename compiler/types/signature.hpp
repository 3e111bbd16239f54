// The signatures in the table of primitives, parsed.
#pragma once

#include "core/condition.hpp"
#include "core/primitive.hpp"
#include "core/type.hpp"

namespace rise {

struct Signature {
  bool takesSpace = false;
  /// The `nat` parameters.
  std::vector<Symbol> sizes;
  std::vector<Type> parameters;
  Type result;
  /// The curried function from `parameters` to `result`.
  Type type;

  /// One comparison of the requirement, and how the table spells it.
  struct Need {
    Condition condition;
    std::string text;
  };
  std::vector<Need> needs;

  /// The variables that the table calls `n` and `index`, where it has them.
  Symbol length;
  Symbol index;
};

const Signature& signatureOf(Primitive primitive);

/// `parameters[0] -> parameters[1] -> ... -> result`
Type curried(std::span<const Type> parameters, Type result);
/// The parameters of a curried function.
std::vector<Type> parametersOf(const Type& function);
/// What a curried function gives in the end; any other type is its own.
const Type& finalResultOf(const Type& function);

/// The primitive that a binary operator stands for, or that has this name.
std::optional<Primitive> primitiveSpelled(std::string_view spelling);
/// `+ - * / % min max` as sizes do them: division rounds down.
std::optional<Size> sizeArithmetic(Primitive primitive, const Size& left, const Size& right);

}  // namespace rise
