#include "emit/operations.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/support.hpp"

namespace rise::emit {
namespace {

using enum Primitive;
using Binding = Text::Binding;

constexpr std::array typeNames = {"bool",   "char", "short", "int",   "long",  "uchar",
                                  "ushort", "uint", "ulong", "float", "float", "double"};

ScalarType integerOfWidth(int bytes, ScalarType narrowest) {
  auto type = static_cast<std::size_t>(narrowest);
  while (bytesOf(scalarTypes[type]) < bytes) ++type;
  return scalarTypes[type];
}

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

Text prefix(std::string_view sign, const Text& operand) {
  return {std::string(sign) + operand.at(Binding::Tight), Binding::Prefix};
}

Text call1(std::string_view function, const Text& argument) { return call(function, {&argument, 1}); }

}  // namespace

Text call(std::string_view function, std::span<const Text> arguments) {
  std::string code = std::string(function) + "(";
  for (const Text& argument : arguments) code += (&argument == arguments.data() ? "" : ", ") + argument.code;
  return {code + ")"};
}

Text infix(const Text& left, std::string_view sign, const Text& right) {
  const auto isOneOf = [&](std::string_view signs) {
    return sign.size() == 1 && signs.find(sign) != std::string_view::npos;
  };
  if (isOneOf("+-"))
    return {fmt::format("{} {} {}", left.at(Binding::Sum), sign, right.at(Binding::Product)), Binding::Sum};
  if (isOneOf("*/%"))
    return {fmt::format("{} {} {}", left.at(Binding::Product), sign, right.at(Binding::Prefix)), Binding::Product};
  const bool onBits = isOneOf("&|^") || sign == "<<" || sign == ">>";
  const Binding operands = onBits ? Binding::Prefix : Binding::Sum;
  return {fmt::format("{} {} {}", left.at(operands), sign, right.at(operands)),
          onBits ? Binding::Bits : Binding::Comparison};
}

Text converted(std::string_view type, const Text& operand) { return prefix(fmt::format("({})", type), operand); }

std::string Preamble::need(const std::string& name, const std::string& definition) {
  if (names_.insert(name).second) text_ += definition + "\n";
  return name;
}

std::string Operations::valueType(ScalarType type, int lanes) {
  if (type == ScalarType::F64) preamble_.need("cl_khr_fp64", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  if (lanes == 1) return typeNames[static_cast<std::size_t>(type)];
  return valueType(type == ScalarType::Bool ? ScalarType::I32 : type) + std::to_string(lanes);
}

std::string Operations::memoryType(ScalarType type) {
  return valueType(type == ScalarType::Bool ? ScalarType::U8 : type == ScalarType::F16 ? ScalarType::U16 : type);
}

Text Operations::literal(const Scalar& value) {
  const ScalarType type = value.type();
  const std::string name = valueType(type);
  std::string code = toString(value);
  if (isFloat(type) && !std::isfinite(value.real())) {
    const Text special{std::isnan(value.real()) ? "NAN" : value.real() > 0 ? "INFINITY" : "-INFINITY", Binding::Prefix};
    return type == ScalarType::F64 ? converted(name, special) : special;
  }
  // C reads a negative literal as a positive one, which the lowest integer has none of.
  if (isSigned(type) && bytesOf(type) >= 4 && value == Scalar::lowest(type))
    return {type == ScalarType::I32 ? "INT_MIN" : "LONG_MIN"};
  constexpr std::array suffixes = {"", "", "", "", "L", "", "", "u", "UL", "f", "f", ""};
  const Text text{code + suffixes[static_cast<std::size_t>(type)], code[0] == '-' ? Binding::Prefix : Binding::Tight};
  return isInteger(type) && bytesOf(type) < 4 ? converted(name, text) : text;
}

Text Operations::pack(ScalarType type, std::span<const Text> lanes) {
  const auto scalars = mapped(
      lanes, [&](const Text& lane) { return type == ScalarType::Bool ? prefix("-", converted("int", lane)) : lane; });
  return {call("(" + valueType(type, static_cast<int>(lanes.size())) + ")", scalars).code, Binding::Prefix};
}

std::string Operations::gather(const loops::Variable& result, AddressSpace space, const std::string& indexType) {
  const std::string type = valueType(result.type, result.lanes);
  const std::string name = fmt::format("gather_{}_{}", nameOf(space), type);
  std::vector<Text> lanes;
  lanes.reserve(result.lanes);
  for (int lane = 0; lane < result.lanes; ++lane) lanes.push_back({fmt::format("from[at.s{:x}]", lane)});
  return preamble_.need(
      name, fmt::format("{} {}(const __{} {}* from, {}{} at) {{\n  return {};\n}}\n", type, name, nameOf(space),
                        valueType(result.type), indexType, result.lanes, pack(result.type, lanes).code));
}

Text Operations::spread(ScalarType type, int lanes, const Text& scalar) {
  const Text lane = type == ScalarType::Bool ? prefix("-", converted("int", scalar)) : scalar;
  return {call1("(" + valueType(type, lanes) + ")", lane).code, Binding::Prefix};
}

Text Operations::roundedToHalf(ScalarType from, const Text& value) {
  const std::string source = valueType(from == ScalarType::F64 ? from : ScalarType::F32);
  const std::string name = "half_from_" + source;
  return call1(preamble_.need(name, fmt::format("float {}({} x) {{\n"
                                                "  ushort bits;\n"
                                                "  vstore_half_rte(x, 0, (__private half*)&bits);\n"
                                                "  return vload_half(0, (__private half*)&bits);\n"
                                                "}}\n",
                                                name, source)),
               value);
}

Text Operations::cast(ScalarType from, ScalarType to, int lanes, const Text& operand) {
  const std::string name = valueType(to, lanes);
  if (to == ScalarType::F16) return roundedToHalf(from, operand);
  if (to == ScalarType::Bool) {
    const Text zero = literal(Scalar::ofInteger(from, 0));
    return lanes == 1 ? infix(operand, "!=", zero)
                      : call1("convert_" + name, infix(operand, "!=", spread(from, lanes, zero)));
  }
  if (isFloat(from) && !isFloat(to)) {
    // OpenCL says that NaN becomes 0, but not every driver does so.
    const std::string source = valueType(from, lanes);
    const std::string function = fmt::format("{}_from_{}", name, source);
    const auto* definition = "{0} {1}({2} x) {{ return convert_{0}_sat(x == x ? x : ({2})(0)); }}\n";
    return call1(preamble_.need(function, fmt::format(fmt::runtime(definition), name, function, source)), operand);
  }
  if (lanes == 1) return converted(name, operand);
  return call1("convert_" + name, from == ScalarType::Bool ? prefix("-", operand) : operand);
}

Text Operations::select(const loops::Select& select, const Text& condition, const Text& whenTrue,
                        const Text& whenFalse) {
  if (loops::lanesOf(select.condition) == 1) {
    return {fmt::format("{} ? {} : {}", condition.at(Binding::Comparison), whenTrue.at(Binding::Sum),
                        whenFalse.at(Binding::Sum)),
            Binding::Choice};
  }
  const ScalarType type = select.result.type;
  const int bytes = type == ScalarType::Bool || type == ScalarType::F16 ? 4 : bytesOf(type);
  const std::string mask = valueType(integerOfWidth(bytes, ScalarType::I8), select.result.lanes);
  return call("select", std::array{whenFalse, whenTrue, bytes == 4 ? condition : call1("convert_" + mask, condition)});
}

Text Operations::compute(const loops::Compute& compute, std::span<const Text> operands) {
  const Primitive primitive = compute.primitive;
  const ScalarType type = loops::typeOf(compute.operands[0]);
  const int lanes = compute.result.lanes;
  if (primitive == Cast) return cast(type, compute.result.type, lanes, operands[0]);
  if (primitive == Not) return prefix(lanes == 1 ? "!" : "~", operands[0]);
  if (compute.result.type == ScalarType::Bool) {
    const Text test =
        primitive == IsNaN ? call("isnan", operands) : infix(operands[0], *signOf(primitive), operands[1]);
    return lanes == 1 || bytesOf(type) == 4 ? test : call1("convert_" + valueType(ScalarType::Bool, lanes), test);
  }
  if (!isFloat(type)) return integer(compute, operands);
  const Text result = floating(primitive, type, operands);
  return type == ScalarType::F16 ? roundedToHalf(ScalarType::F32, result) : result;
}

Text Operations::floating(Primitive primitive, ScalarType type, std::span<const Text> operands) const {
  switch (primitive) {
    case Neg: return prefix("-", operands[0]);
    case Rem: return call("fmod", operands);
    case Min: return call("fmin", operands);
    case Max: return call("fmax", operands);
    case Abs: return call("fabs", operands);
    case Round: return call("rint", operands);
    default: break;
  }
  if (const auto sign = signOf(primitive)) return infix(operands[0], *sign, operands[1]);
  const bool hasNative = primitive >= Sqrt && primitive <= Tan && primitive != Pow && type == ScalarType::F32;
  return call(fmt::format("{}{}", hasNative && mode_ == FloatMode::Fast ? "native_" : "", infoOf(primitive).name),
              operands);
}

/// Signed overflow is undefined in C, and narrow scalars are promoted to `int`, so this goes by way of unsigned types.
Text Operations::wrapping(ScalarType type, int lanes, const Text& left, std::string_view sign, const Text& right) {
  const std::string name = valueType(type, lanes);
  if (lanes == 1 && bytesOf(type) < 4)
    return converted(name, infix(converted("uint", left), sign, converted("uint", right)));
  if (!isSigned(type)) return infix(left, sign, right);
  const std::string bits = "as_" + valueType(integerOfWidth(bytesOf(type), ScalarType::U8), lanes);
  return call1("as_" + name, infix(call1(bits, left), sign, call1(bits, right)));
}

Text Operations::integer(const loops::Compute& compute, std::span<const Text> operands) {
  const Primitive primitive = compute.primitive;
  const ScalarType type = compute.result.type;
  const int lanes = compute.result.lanes;
  const std::string name = valueType(type, lanes);
  const auto constant = [&](std::int64_t number) {
    const Text scalar = literal(Scalar::ofInteger(type, number));
    return lanes == 1 ? scalar : spread(type, lanes, scalar);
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
    case Max: return call(infoOf(primitive).name, operands);
    case Abs:
      if (!isSigned(type)) return operands[0];
      return call1(preamble_.need("abs_" + name, fmt::format("{0} abs_{0}({0} x) {{ return max(x, {1}); }}\n", name,
                                                             wrapping(type, lanes, constant(0), "-", {"x"}).code)),
                   operands[0]);
    default: break;
  }
  const auto divisor = loops::sizeOf(compute.operands[1]);
  if ((primitive != Div && primitive != Rem) || (divisor && divisor->constant() > 0)) {
    return narrowed(infix(operands[0], *signOf(primitive), operands[1]));
  }
  const std::string function = (primitive == Div ? "divide_" : "remainder_") + name;
  const std::string byMinusOne = primitive == Div ? wrapping(type, 1, constant(0), "-", {"x"}).code : "0";
  return call(preamble_.need(
                  function, fmt::format("{0} {1}({0} x, {0} y) {{ return y == 0 ? 0 : {2}x {3} y; }}\n", name, function,
                                        isSigned(type) ? "y == -1 ? " + byMinusOne + " : " : "", *signOf(primitive))),
              operands);
}

}  // namespace rise::emit
