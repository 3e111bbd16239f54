#include "core/arithmetic.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/diagnostic.hpp"

namespace rise {
namespace {

using enum Primitive;

[[noreturn]] void undefinedOn(Primitive primitive, ScalarType type) {
  compilerFault(fmt::format("{} is not defined on {}", infoOf(primitive).name, nameOf(type)));
}

template <class Number>
std::optional<bool> compared(Primitive primitive, Number x, Number y) {
  switch (primitive) {
    case Equal: return x == y;
    case NotEqual: return x != y;
    case Less: return x < y;
    case LessEqual: return x <= y;
    case Greater: return x > y;
    case GreaterEqual: return x >= y;
    default: return std::nullopt;
  }
}

template <class Float>
Float floatResult(Primitive primitive, Float x, Float y, Float z, ScalarType type) {
  switch (primitive) {
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return x / y;
    case Rem: return std::fmod(x, y);
    case Neg: return -x;
    case Min: return std::fmin(x, y);
    case Max: return std::fmax(x, y);
    case Abs: return std::fabs(x);
    case Sqrt: return std::sqrt(x);
    case Rsqrt: return 1 / std::sqrt(x);
    case Exp: return std::exp(x);
    case Log: return std::log(x);
    case Pow: return std::pow(x, y);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Tanh: return std::tanh(x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
    case Fma: return std::fma(x, y, z);
    default: undefinedOn(primitive, type);
  }
}

template <class Float>
Scalar onFloats(Primitive primitive, std::span<const Scalar> operands) {
  const auto type = operands[0].type();
  const auto operand = [&](std::size_t at) {
    return at < operands.size() ? static_cast<Float>(operands[at].real()) : 0;
  };
  const Float x = operand(0);
  const Float y = operand(1);
  if (primitive == IsNaN) return Scalar::ofBool(std::isnan(x));
  if (const auto truth = compared(primitive, x, y)) return Scalar::ofBool(*truth);
  return Scalar::ofFloat(type, floatResult(primitive, x, y, operand(2), type));
}

/// On operands extended to 64 bits. What may overflow is done unsigned, and the caller wraps it to the type's width.
template <class Integer>
std::uint64_t integerResult(Primitive primitive, Integer x, Integer y, ScalarType type) {
  const auto xBits = static_cast<std::uint64_t>(x);
  const auto yBits = static_cast<std::uint64_t>(y);
  // The lowest value over -1 traps in hardware.
  const bool byMinusOne = std::is_signed_v<Integer> && yBits == ~std::uint64_t{0};
  const auto shift = [&] { return yBits % (8U * bytesOf(type)); };
  switch (primitive) {
    case Add: return xBits + yBits;
    case Sub: return xBits - yBits;
    case Mul: return xBits * yBits;
    case Div:
      if (byMinusOne) return -xBits;
      return y == 0 ? 0 : x / y;
    case Rem: return y == 0 || byMinusOne ? 0 : x % y;
    case Neg: return -xBits;
    case Min: return x < y ? x : y;
    case Max: return x < y ? y : x;
    case Abs: return x > 0 || std::is_unsigned_v<Integer> ? xBits : -xBits;
    case BitAnd: return xBits & yBits;
    case BitOr: return xBits | yBits;
    case BitXor: return xBits ^ yBits;
    case ShiftLeft: return xBits << shift();
    case ShiftRight: return x >> shift();
    case Not: return x == 0 ? 1 : 0;
    default: undefinedOn(primitive, type);
  }
}

template <class Integer>
Scalar onIntegers(Primitive primitive, std::span<const Scalar> operands) {
  const auto type = operands[0].type();
  const auto x = static_cast<Integer>(operands.front().integer());
  const auto y = static_cast<Integer>(operands.back().integer());
  if (const auto truth = compared(primitive, x, y)) return Scalar::ofBool(*truth);
  return Scalar::ofInteger(type, static_cast<std::int64_t>(integerResult(primitive, x, y, type)));
}

}  // namespace

Scalar compute(Primitive primitive, std::span<const Scalar> operands, ScalarType result) {
  if (primitive == Cast) return operands[0].castTo(result);
  const auto type = operands[0].type();
  if (type == ScalarType::F64) return onFloats<double>(primitive, operands);
  if (isFloat(type)) return onFloats<float>(primitive, operands);
  if (isSigned(type)) return onIntegers<std::int64_t>(primitive, operands);
  return onIntegers<std::uint64_t>(primitive, operands);
}

}  // namespace rise
