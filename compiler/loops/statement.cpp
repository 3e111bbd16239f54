#include "loops/statement.hpp"

#include <cmath>

#include "core/arithmetic.hpp"
#include "core/support.hpp"

namespace rise::loops {

ScalarType typeOf(const Operand& operand) {
  return std::visit(Overloaded{[](const Variable& variable) { return variable.type; },
                               [](const Scalar& scalar) { return scalar.type(); },
                               [](const Size& /*size*/) { return ScalarType::I64; },
                               [](const Condition& /*condition*/) { return ScalarType::Bool; }},
                    operand);
}

int lanesOf(const Operand& operand) {
  const auto* variable = std::get_if<Variable>(&operand);
  return variable != nullptr ? variable->lanes : 1;
}

std::optional<Size> sizeOf(const Operand& operand) {
  if (const auto* size = std::get_if<Size>(&operand)) return *size;
  const auto* scalar = std::get_if<Scalar>(&operand);
  if (scalar == nullptr || !isInteger(scalar->type())) return std::nullopt;
  constexpr double largest = 1e15;
  return std::abs(scalar->real()) < largest ? std::optional<Size>(scalar->integer()) : std::nullopt;
}

std::optional<Condition> conditionOf(const Operand& operand) {
  if (const auto* condition = std::get_if<Condition>(&operand)) return *condition;
  const auto* scalar = std::get_if<Scalar>(&operand);
  if (scalar == nullptr || scalar->type() != ScalarType::Bool) return std::nullopt;
  return Condition::constant(scalar->integer() != 0);
}

std::optional<Scalar> folded(const Compute& compute) {
  if (compute.foreign) return std::nullopt;
  std::vector<Scalar> constants;
  for (const Operand& operand : compute.operands) {
    const auto* size = std::get_if<Size>(&operand);
    const auto* condition = std::get_if<Condition>(&operand);
    if (const auto* scalar = std::get_if<Scalar>(&operand)) {
      constants.push_back(*scalar);
    } else if (size != nullptr && size->constant()) {
      constants.push_back(Scalar::ofInteger(ScalarType::I64, size->offset()));
    } else if (condition != nullptr && (condition->isTrue() || condition->isFalse())) {
      constants.push_back(Scalar::ofBool(condition->isTrue()));
    } else {
      return std::nullopt;
    }
  }
  return rise::compute(compute.primitive, constants, compute.result.type);
}

}  // namespace rise::loops
