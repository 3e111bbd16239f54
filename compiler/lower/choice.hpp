// Values that depend on a condition or on an index that may lie outside its array.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

Value undefinedValue(Code& code, const Type& type);

using Lazy = std::function<Value()>;

/// `if condition then whenTrue() else whenFalse()`. For arrays the choice is made anew for each scalar that is read.
Value chosen(Code& code, const Value& condition, const Type& type, const Lazy& whenTrue, const Lazy& whenFalse);

/// `array[index]`, which fails at `span` where the index lies outside.
Value checkedElement(Code& code, const Value& array, const Value& index, const Span& span);
/// `array[index]`, undefined where the index lies outside.
Value peekedElement(Code& code, const Value& array, const Value& index);

/// Runs `action` with the index where it lies in `0 .. length - 1`. With a place, it is an error there if it does not.
void withIndex(Code& code, const Value& index, const Size& length, const std::optional<Span>& checkedAt,
               const std::function<void(const Size&)>& action);

/// An array literal.
Value arrayOf(Code& code, const Type& type, const std::vector<Value>& elements, const Span& span);
/// An array literal of constants, which is read from a table where the index is not known.
Value tableOf(Code& code, const Term& literal, std::vector<loops::Buffer>& tables);

}  // namespace rise::lowering
