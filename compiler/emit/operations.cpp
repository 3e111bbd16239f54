#include "emit/operations.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/support.hpp"
#include "emit/foreign.hpp"

namespace rise::emit {
namespace {

using enum Primitive;
using Binding = Text::Binding;

std::optional<std::string_view> signOf(Primitive primitive) {
  switch (primitive) {
    case Add: return "+";
    case Sub: return "-";
    case Mul: return "*";
    case Div: return "/";
    case BitAnd: return "&";
    case BitOr: return "|";
    case BitXor: return "^";
    default:
      return primitive == Rem || (primitive >= Equal && primitive <= GreaterEqual)
                 ? std::optional(infoOf(primitive).name)
                 : std::nullopt;
  }
}

Text maskOf(const Text& truth) { return prefix("-", converted("int", truth)); }

}  // namespace

Text Operations::literal(const Scalar& value) {
  const ScalarType type = value.type();
  const std::string name = dialect_.valueType(type);
  if (isFloat(type) && !std::isfinite(value.real())) {
    const Text size = std::isnan(value.real()) ? dialect_.notANumber() : dialect_.infinity();
    const Text special = value.real() < 0 ? prefix("-", size) : size;
    return type == ScalarType::F64 ? converted(name, special) : special;
  }
  // C reads a negative literal as a positive one, which the lowest integer has none of.
  if (isSigned(type) && bytesOf(type) >= 4 && value == Scalar::lowest(type))
    return infix(prefix("-", literal(Scalar::highest(type))), "-", {"1"});
  constexpr std::array suffixes = {"", "", "", "", "L", "", "", "u", "UL", "f", "f", ""};
  const std::string code = toString(value);
  const Text text{code + suffixes[static_cast<std::size_t>(type)], code[0] == '-' ? Binding::Prefix : Binding::Tight};
  return isInteger(type) && bytesOf(type) < 4 ? converted(name, text) : text;
}

Text Operations::pack(ScalarType type, std::span<const Text> lanes) {
  return type == ScalarType::Bool ? dialect_.pack(ScalarType::I32, mapped(lanes, maskOf)) : dialect_.pack(type, lanes);
}

Text Operations::spread(ScalarType type, int lanes, const Text& scalar) {
  if (lanes == 1) return scalar;
  if (type == ScalarType::Bool) return dialect_.spread(ScalarType::I32, lanes, maskOf(scalar));
  return dialect_.spread(type, lanes, scalar);
}

std::string Operations::gather(const loops::Variable& result, AddressSpace space, ScalarType indexType) {
  const std::string type = dialect_.valueType(result.type, result.lanes);
  std::vector<Text> lanes;
  lanes.reserve(result.lanes);
  for (int lane = 0; lane < result.lanes; ++lane) lanes.push_back({"from[" + dialect_.lane({"at"}, lane).code + "]"});
  const std::string parameters =
      fmt::format("const {} from, {} at", dialect_.pointerType(space, dialect_.valueType(result.type)),
                  dialect_.valueType(indexType, result.lanes));
  return dialect_.function(type, fmt::format("gather_{}_{}", nameOf(space), type), parameters,
                           fmt::format("{{\n  return {};\n}}", pack(result.type, lanes).code));
}

Text Operations::roundedToHalf(ScalarType from, const Text& value) {
  if (from != ScalarType::F64) from = ScalarType::F32;
  const std::string source = dialect_.valueType(from);
  const Text address{"&bits", Binding::Prefix};
  const std::string body = fmt::format("{{\n  {} bits;\n  {}\n  return {};\n}}", dialect_.memoryType(ScalarType::F16),
                                       dialect_.storeHalf(from, AddressSpace::Private, address, {"x"}),
                                       dialect_.loadHalf(AddressSpace::Private, address).code);
  return call(dialect_.function("float", "half_from_" + source, source + " x", body), value);
}

/// Adding a power of two whose last bit is worth as much as the half's, and taking it away again, rounds each lane.
Text Operations::roundedToHalves(int lanes, const Text& vector) {
  using enum ScalarType;
  const std::string floats = dialect_.valueType(F32, lanes);
  const auto word = [&](std::int64_t bits) { return spread(I32, lanes, literal(Scalar::ofInteger(I32, bits))); };
  const auto real = [&](double value) { return spread(F32, lanes, literal(Scalar::ofFloat(F32, value))); };
  const auto bitsOf = [&](const Text& value) { return dialect_.reinterpret(F32, I32, lanes, value); };
  const auto floatOf = [&](const Text& bits) { return dialect_.reinterpret(I32, F32, lanes, bits); };
  const auto limited = [&](Primitive limit, const Text& bits, std::int64_t bound) {
    return dialect_.builtin(limit, I32, lanes, std::array{bits, word(bound)});
  };
  const Text bits = bitsOf({"x"});
  const Text exponent = limited(Min, limited(Max, infix(bits, "&", word(0x7f800000)), 0x38800000), 0x47800000);
  const Text finite = select(F32, lanes, infix({"size"}, ">", real(65504)), real(INFINITY), {"size"});
  const std::string body =
      fmt::format("{{\n  const {0} power = {1};\n  const {0} size = ({2} + power) - power;\n  return {3};\n}}", floats,
                  floatOf(infix(exponent, "+", word(13 << 23))).code, floatOf(infix(bits, "&", word(INT32_MAX))).code,
                  floatOf(infix(bitsOf(finite), "|", infix(bits, "&", word(INT32_MIN)))).code);
  return call(dialect_.function(floats, "halves_from_" + floats, floats + " x", body), vector);
}

/// The name of a function from floats to integers that saturates, and makes 0 of NaN.
std::string Operations::truncation(ScalarType from, ScalarType to, int lanes) {
  if (from == ScalarType::F16) from = ScalarType::F32;
  const Text x{"x"};
  const auto bound = [&](double value) { return spread(from, lanes, literal(Scalar::ofFloat(from, value))); };
  const auto where = [&](ScalarType type, const Text& test, const Text& value, const Text& otherwise) {
    return select(type, lanes, truth(from, lanes, test), value, otherwise);
  };
  // OpenCL says that NaN becomes 0, but not every driver does so.
  std::optional<Text> result;
  if (const auto saturate = dialect_.saturation(to, lanes)) {
    result = call(*saturate, where(from, infix(x, "==", x), x, bound(0)));
  } else {
    const double above = std::ldexp(1.0, 8 * bytesOf(to) - (isSigned(to) ? 1 : 0));
    const Text low = bound(isSigned(to) ? -above : 0);
    const Text inside = where(from, infix(infix(x, ">", low), "&", infix(x, "<", bound(above))), x, bound(0));
    result = lanes == 1 ? converted(dialect_.valueType(to), inside) : dialect_.convert(to, lanes, inside);
    result = where(to, infix(x, ">=", bound(above)), spread(to, lanes, literal(Scalar::highest(to))), *result);
    if (isSigned(to)) result = where(to, infix(x, "<=", low), spread(to, lanes, literal(Scalar::lowest(to))), *result);
  }
  const std::string name = dialect_.valueType(to, lanes);
  const std::string source = dialect_.valueType(from, lanes);
  return dialect_.function(name, fmt::format("{}_from_{}", name, source), source + " x",
                           fmt::format("{{\n  return {};\n}}", result->code));
}

Text Operations::truth(ScalarType type, int lanes, const Text& test) {
  return lanes == 1 || maskTypeOf(type) == ScalarType::I32 ? test : dialect_.convert(ScalarType::Bool, lanes, test);
}

Text Operations::cast(ScalarType from, ScalarType to, int lanes, const Text& operand) {
  if (to == ScalarType::F16) return lanes == 1 ? roundedToHalf(from, operand) : roundedToHalves(lanes, operand);
  if (to == ScalarType::Bool)
    return truth(from, lanes, infix(operand, "!=", spread(from, lanes, literal(Scalar::ofInteger(from, 0)))));
  if (isFloat(from) && !isFloat(to)) return call(truncation(from, to, lanes), operand);
  if (lanes == 1) return converted(dialect_.valueType(to), operand);
  return dialect_.convert(to, lanes, from == ScalarType::Bool ? prefix("-", operand) : operand);
}

Text Operations::select(ScalarType type, int lanes, const Text& condition, const Text& whenTrue,
                        const Text& whenFalse) {
  if (lanes == 1) return conditional(condition, whenTrue, whenFalse);
  const ScalarType mask = maskTypeOf(type);
  return dialect_.choose(type, lanes, mask == ScalarType::I32 ? condition : dialect_.convert(mask, lanes, condition),
                         whenTrue, whenFalse);
}

Text Operations::compute(const loops::Compute& compute, std::span<const Text> operands) {
  const Primitive primitive = compute.primitive;
  const ScalarType type = loops::typeOf(compute.operands[0]);
  const int lanes = compute.result.lanes;
  if (compute.foreign) {
    const Text result = call(foreignFunction(dialect_, *compute.foreign), operands);
    return compute.result.type == ScalarType::F16 ? roundedToHalf(ScalarType::F32, result) : result;
  }
  if (primitive == Cast) return cast(type, compute.result.type, lanes, operands[0]);
  if (primitive == Not) return prefix(lanes == 1 ? "!" : "~", operands[0]);
  if (isInteger(compute.result.type)) return integer(compute, operands);
  const auto sign = signOf(primitive);
  const Text result = primitive == Neg           ? prefix("-", operands[0])
                      : sign && primitive != Rem ? infix(operands[0], *sign, operands[1])
                                                 : dialect_.builtin(primitive, type, lanes, operands);
  if (compute.result.type == ScalarType::Bool) return truth(type, lanes, result);
  return type == ScalarType::F16 ? cast(ScalarType::F32, type, lanes, result) : result;
}

/// Signed overflow is undefined in C, and narrow scalars are promoted to `int`, so this goes by way of unsigned types.
Text Operations::wrapping(ScalarType type, int lanes, const Text& left, std::string_view sign, const Text& right) {
  if (lanes == 1 && bytesOf(type) < 4) {
    const std::string word = dialect_.valueType(ScalarType::U32);
    return converted(dialect_.valueType(type), infix(converted(word, left), sign, converted(word, right)));
  }
  if (!isSigned(type)) return infix(left, sign, right);
  const ScalarType bits = bitsTypeOf(type);
  const auto unsignedOf = [&](const Text& value) { return dialect_.reinterpret(type, bits, lanes, value); };
  return dialect_.reinterpret(bits, type, lanes, infix(unsignedOf(left), sign, unsignedOf(right)));
}

Text Operations::integer(const loops::Compute& compute, std::span<const Text> operands) {
  const Primitive primitive = compute.primitive;
  const ScalarType type = compute.result.type;
  const int lanes = compute.result.lanes;
  const std::string name = dialect_.valueType(type, lanes);
  const auto constant = [&](std::int64_t number) {
    return spread(type, lanes, literal(Scalar::ofInteger(type, number)));
  };
  const auto narrowed = [&](const Text& text) {
    return lanes == 1 && bytesOf(type) < 4 ? converted(name, text) : text;
  };
  const auto count = [&] { return infix(operands[1], "&", constant(8 * bytesOf(type) - 1)); };
  switch (primitive) {
    case Add:
    case Sub:
    case Mul: return wrapping(type, lanes, operands[0], *signOf(primitive), operands[1]);
    case Neg: return wrapping(type, lanes, constant(0), "-", operands[0]);
    case ShiftLeft: return wrapping(type, lanes, operands[0], "<<", count());
    case ShiftRight: return narrowed(infix(operands[0], ">>", count()));
    case Min:
    case Max: return dialect_.builtin(primitive, type, lanes, operands);
    case Abs: {
      if (!isSigned(type)) return operands[0];
      const std::array both = {Text{"x"}, wrapping(type, lanes, constant(0), "-", {"x"})};
      const std::string body = fmt::format("{{ return {}; }}", dialect_.builtin(Max, type, lanes, both).code);
      return call(dialect_.function(name, "abs_" + name, name + " x", body), operands);
    }
    default: break;
  }
  const auto divisor = loops::sizeOf(compute.operands[1]);
  if ((primitive != Div && primitive != Rem) || (divisor && divisor->constant() > 0)) {
    return narrowed(infix(operands[0], *signOf(primitive), operands[1]));
  }
  const std::string function = (primitive == Div ? "divide_" : "remainder_") + name;
  const std::string byMinusOne = primitive == Div ? wrapping(type, 1, constant(0), "-", {"x"}).code : "0";
  const std::string body = fmt::format("{{ return y == 0 ? 0 : {}x {} y; }}",
                                       isSigned(type) ? "y == -1 ? " + byMinusOne + " : " : "", *signOf(primitive));
  return call(dialect_.function(name, function, fmt::format("{0} x, {0} y", name), body), operands);
}

}  // namespace rise::emit
