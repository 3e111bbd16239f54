// The text of RISE's scalar operations in OpenCL C, where C's own would overflow, trap or round another way.
// A vector of `bool` is a vector of `int` masks, and an `f16` is a `float` that has been rounded.
#pragma once

#include <map>

#include "core/target.hpp"
#include "loops/statement.hpp"

namespace rise::emit {

/// An expression, and how tightly it binds.
struct Text {
  enum class Binding { Choice, Bits, Comparison, Shift, Sum, Product, Prefix, Tight };

  std::string code;
  Binding binding = Binding::Tight;

  /// In parentheses unless it binds at least so tightly.
  std::string at(Binding needed) const { return binding >= needed ? code : "(" + code + ")"; }
};

/// The pragmas, types and functions that the kernels turn out to need, each once.
class Preamble {
 public:
  /// Returns the name.
  std::string need(const std::string& name, const std::string& definition);
  const std::string& text() const { return text_; }

 private:
  std::set<std::string> names_;
  std::string text_;
};

class Operations {
 public:
  Operations(Preamble& preamble, FloatMode mode) : preamble_(preamble), mode_(mode) {}

  /// The type of a value, and of an element in memory.
  std::string valueType(ScalarType type, int lanes = 1);
  std::string memoryType(ScalarType type);

  Text literal(const Scalar& value);
  Text pack(ScalarType type, std::span<const Text> lanes);
  /// A scalar in every lane.
  Text spread(ScalarType type, int lanes, const Text& scalar);
  /// The name of a function from a pointer and a vector of indices to the elements there.
  std::string gather(const loops::Variable& result, AddressSpace space, const std::string& indexType);
  /// The operands have the result's lanes.
  Text compute(const loops::Compute& compute, std::span<const Text> operands);
  Text select(const loops::Select& select, const Text& condition, const Text& whenTrue, const Text& whenFalse);
  Text cast(ScalarType from, ScalarType to, int lanes, const Text& operand);

 private:
  Text floating(Primitive primitive, ScalarType type, std::span<const Text> operands) const;
  Text integer(const loops::Compute& compute, std::span<const Text> operands);
  Text wrapping(ScalarType type, int lanes, const Text& left, std::string_view sign, const Text& right);
  Text roundedToHalf(ScalarType from, const Text& value);

  Preamble& preamble_;
  FloatMode mode_;
};

Text call(std::string_view function, std::span<const Text> arguments);
Text infix(const Text& left, std::string_view sign, const Text& right);
Text converted(std::string_view type, const Text& operand);

}  // namespace rise::emit
