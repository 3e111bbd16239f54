// The text of RISE's scalar operations, where C's own would overflow, trap or round another way.
#pragma once

#include "emit/dialect.hpp"

namespace rise::emit {

class Operations {
 public:
  explicit Operations(Dialect& dialect) : dialect_(dialect) {}

  Text literal(const Scalar& value);
  Text pack(ScalarType type, std::span<const Text> lanes);
  /// A scalar in every lane, of which there may be just one.
  Text spread(ScalarType type, int lanes, const Text& scalar);
  /// The name of a function from a pointer and a vector of indices to the elements there.
  std::string gather(const loops::Variable& result, AddressSpace space, ScalarType indexType);
  /// The operands have the result's lanes.
  Text compute(const loops::Compute& compute, std::span<const Text> operands);
  /// The condition is a `bool`, or a vector of them where `lanes` is above 1.
  Text select(ScalarType type, int lanes, const Text& condition, const Text& whenTrue, const Text& whenFalse);
  Text cast(ScalarType from, ScalarType to, int lanes, const Text& operand);

 private:
  /// The result of comparing values of this type, as a `bool` or a vector of them.
  Text truth(ScalarType type, int lanes, const Text& test);
  Text integer(const loops::Compute& compute, std::span<const Text> operands);
  Text wrapping(ScalarType type, int lanes, const Text& left, std::string_view sign, const Text& right);
  Text roundedToHalf(ScalarType from, const Text& value);
  Text roundedToHalves(int lanes, const Text& vector);
  std::string truncation(ScalarType from, ScalarType to, int lanes);

  Dialect& dialect_;
};

}  // namespace rise::emit
