// What each primitive does with the values of its arguments.
#pragma once

#include "lower/choice.hpp"

namespace rise::lowering {

/// `type` is that of the result, and `name` a hint for a buffer that holds it.
Value applyPrimitive(Code& code, const Term& primitive, const std::vector<Value>& arguments, const Type& type,
                     const std::string& name);
/// Applies to the loops that evaluating the value writes, and to those that writing it does.
Value withLocalSize(Code& code, const Term& primitive, const Lazy& value);

/// Whether the term states a loop over the elements of an array that it gives.
bool hasLoops(const Term& term);
/// Whether evaluating the term may run a loop with state, or store something.
bool hasFolds(const Term& term);

}  // namespace rise::lowering
