// What each primitive does. It is written apart from the index maps in the primitive table, so that it checks them.
#pragma once

#include "interpreter/interpreter.hpp"
#include "interpreter/value.hpp"

namespace rise::interpreter {

/// What holds throughout one run.
struct Machine {
  const SizeValues& sizes;
  FloatMode floatMode;
  Memory memory;
  std::map<ForeignPointer, ForeignCall> foreignCalls;
};

/// The function that a `TermKind::Primitive` term stands for.
Value primitiveValue(const Term& primitive, Machine& machine);

/// An array whose every element is `x`.
Value repeated(const Value& x, std::int64_t length);
/// `count` views of `size` adjacent elements, each `step` after the last.
Value windows(const Value& xs, std::int64_t count, std::int64_t size, std::int64_t step);

}  // namespace rise::interpreter
