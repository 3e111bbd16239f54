#include "emit/dialect.hpp"

#include <fmt/core.h>

#include "core/support.hpp"

namespace rise::emit {
namespace {

using enum Primitive;

constexpr std::array typeNames = {"bool",   "char", "short", "int",   "long",  "uchar",
                                  "ushort", "uint", "ulong", "float", "float", "double"};

ScalarType integerAsWide(ScalarType type, ScalarType narrowest) {
  const int bytes = type == ScalarType::Bool || type == ScalarType::F16 ? 4 : bytesOf(type);
  auto found = static_cast<std::size_t>(narrowest);
  while (bytesOf(scalarTypes[found]) < bytes) ++found;
  return scalarTypes[found];
}

}  // namespace

std::string listOfParameters(std::string_view pattern, std::size_t count) {
  std::string list;
  for (std::size_t at = 0; at < count; ++at)
    list += (at == 0 ? "" : ", ") + fmt::format(fmt::runtime(pattern), "xyz"[at]);
  return list;
}

ScalarType maskTypeOf(ScalarType type) { return integerAsWide(type, ScalarType::I8); }

ScalarType bitsTypeOf(ScalarType type) { return integerAsWide(type, ScalarType::U8); }

std::string Dialect::need(const std::string& name, const std::string& definition) {
  if (needed_.insert(name).second) preamble_ += definition + "\n";
  return name;
}

std::string Dialect::function(const std::string& result, const std::string& name, const std::string& parameters,
                              const std::string& body, Inlining inlining) {
  return need(name, fmt::format("{}{} {}({}) {}\n", qualifiers(inlining), result, name, parameters, body));
}

std::string Dialect::nameOfType(ScalarType type, int lanes) {
  if (lanes == 1) return typeNames[static_cast<std::size_t>(type)];
  return nameOfType(type == ScalarType::Bool ? ScalarType::I32 : type, 1) + std::to_string(lanes);
}

std::string Dialect::valueType(ScalarType type, int lanes) {
  if (lanes > 1 && type == ScalarType::Bool) return valueType(ScalarType::I32, lanes);
  // Whether `char` has a sign depends on the processor.
  const std::string name = type == ScalarType::I8 && lanes == 1 ? "schar" : nameOfType(type, lanes);
  if (lanes > 1) {
    return need(name, fmt::format("typedef {} {} __attribute__((vector_size({})));\n", valueType(type), name,
                                  lanes * bytesOf(maskTypeOf(type))));
  }
  if (type == ScalarType::I8) return need(name, "typedef signed char schar;\n");
  return name[0] == 'u' ? need(name, fmt::format("typedef unsigned {} {};\n", name.substr(1), name)) : name;
}

std::string Dialect::memoryType(ScalarType type) {
  return valueType(type == ScalarType::Bool ? ScalarType::U8 : type == ScalarType::F16 ? ScalarType::U16 : type);
}

std::string Dialect::unalignedType(ScalarType type, int lanes) {
  const std::string aligned = valueType(type, lanes);
  return need("unaligned_" + aligned,
              fmt::format("typedef {0} __attribute__((aligned({1}))) unaligned_{0};\n", aligned, bytesOf(type)));
}

std::string Dialect::pointerType(AddressSpace /*space*/, const std::string& element) { return element + "*"; }

Text Dialect::notANumber() { return {R"(__builtin_nanf(""))"}; }

Text Dialect::infinity() { return {"__builtin_inff()"}; }

Text Dialect::pack(ScalarType type, std::span<const Text> lanes) {
  const std::string list = call("", lanes).code;
  return {fmt::format("({}){{{}}}", valueType(type, static_cast<int>(lanes.size())), list.substr(1, list.size() - 2)),
          Text::Binding::Prefix};
}

Text Dialect::spread(ScalarType type, int lanes, const Text& scalar) {
  const std::string vector = valueType(type, lanes);
  const std::string body = fmt::format("{{ return {}; }}", pack(type, std::vector(lanes, Text{"x"})).code);
  return call(function(vector, "all_" + vector, valueType(type) + " x", body, Inlining::Always), scalar);
}

Text Dialect::lane(const Text& vector, int lane) {
  return {fmt::format("{}[{}]", vector.at(Text::Binding::Tight), lane)};
}

Text Dialect::choose(ScalarType type, int lanes, const Text& mask, const Text& whenTrue, const Text& whenFalse) {
  const std::string vector = valueType(type, lanes);
  const std::string bits = valueType(maskTypeOf(type), lanes);
  const std::string name =
      function(vector, "choose_" + vector, fmt::format("{0} mask, {1} x, {1} y", bits, vector),
               fmt::format("{{ return ({0})((mask & ({1})x) | (~mask & ({1})y)); }}", vector, bits), Inlining::Always);
  return call(name, std::array{mask, whenTrue, whenFalse});
}

Text Dialect::any(int lanes, const Text& mask) {
  constexpr const char* body = R"({{
#if __has_builtin(__builtin_reduce_or)
  return __builtin_reduce_or(mask < 0);
#else
  int found = 0;
  for (int i = 0; i < {}; ++i) found |= mask[i];
  return found;
#endif
}})";
  const std::string vector = valueType(ScalarType::Bool, lanes);
  return call(function("bool", "any_" + vector, vector + " mask", fmt::format(body, lanes), Inlining::Always), mask);
}

Text Dialect::convert(ScalarType to, int lanes, const Text& vector) {
  return call("__builtin_convertvector", std::array{vector, Text{valueType(to, lanes)}});
}

Text Dialect::reinterpret(ScalarType from, ScalarType to, int lanes, const Text& value) {
  const std::string source = valueType(from, lanes);
  const std::string result = valueType(to, lanes);
  if (source == result) return value;
  if (lanes > 1 || (!isFloat(from) && !isFloat(to))) return converted(result, value);
  const std::string body = fmt::format(
      "{{\n  const union {{\n    {} from;\n    {} to;\n  }} both = {{x}};\n  return both.to;\n}}", source, result);
  return call(function(result, fmt::format("{}_as_{}", source, result), source + " x", body, Inlining::Always), value);
}

std::optional<std::string> Dialect::saturation(ScalarType /*to*/, int /*lanes*/) { return std::nullopt; }

std::string Dialect::stemOf(Primitive primitive) {
  const std::string name(infoOf(primitive).name);
  if (primitive == Min || primitive == Max || primitive == Abs) return "f" + name;
  return primitive == Rem ? "fmod" : primitive == Round ? "rint" : name;
}

std::string Dialect::libraryFunction(const std::string& stem, ScalarType type) const {
  return type == ScalarType::F64 ? stem : stem + "f";
}

std::string Dialect::vectorFunction(const std::string& stem, ScalarType type, int lanes, std::size_t arity,
                                    const std::string& body) {
  const std::string vector = valueType(type, lanes);
  return function(vector, stem + "_" + vector, listOfParameters(vector + " {}", arity), body, Inlining::Always);
}

Text Dialect::builtin(Primitive primitive, ScalarType type, int lanes, std::span<const Text> operands) {
  if (primitive == IsNaN) {
    const std::string vector = valueType(type, lanes);
    const std::string result = valueType(lanes == 1 ? ScalarType::Bool : maskTypeOf(type), lanes);
    return call(function(result, "is_nan_" + vector, vector + " x", "{ return x != x; }", Inlining::Always), operands);
  }
  if (isFloat(type)) return call(libraryFunction(stemOf(primitive), type), operands);
  const Text first{primitive == Min ? "x < y" : "x > y", Text::Binding::Comparison};
  const Text chosen = lanes == 1
                          ? conditional(first, {"x"}, {"y"})
                          : choose(type, lanes, converted(valueType(maskTypeOf(type), lanes), first), {"x"}, {"y"});
  const std::string stem(infoOf(primitive).name);
  return call(vectorFunction(stem, type, lanes, 2, fmt::format("{{ return {}; }}", chosen.code)), operands);
}

std::optional<std::string> Dialect::addToFloat(AddressSpace /*space*/, const Text& /*pointer*/, const Text& /*value*/) {
  return std::nullopt;
}

Text Dialect::shuffle(const Text& word, const Text& item) {
  takePtx();
  const char* body = R"({
  uint other;
  asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, -1;" : "=r"(other) : "r"(word), "r"(item));
  return other;
})";
  return call(function("uint", "from_item", "uint word, int item", body, Inlining::Always), std::array{word, item});
}

std::string Dialect::unrollPragma(int count) { return fmt::format("#pragma unroll {}", count); }

std::string Dialect::declaration(const loops::Buffer& buffer, const std::string& name) {
  const bool holdsVectors = target_.kind == DeviceKind::Cpu && buffer.length.offset() >= 16;
  const int alignment = buffer.space == AddressSpace::Local ? 128 : holdsVectors ? 64 : 0;
  return fmt::format("{} {}[{}]{};", memoryType(buffer.type), name, buffer.length.offset(),
                     alignment == 0 ? "" : fmt::format(" __attribute__((aligned({})))", alignment));
}

std::string Dialect::signature(const std::string& head, std::span<const KernelParameter> parameters,
                               std::string_view restrict) {
  std::string text = head + "(";
  for (const KernelParameter& parameter : parameters) {
    const bool isBuffer = parameter.kind == KernelParameter::Kind::Buffer;
    text += fmt::format("{}\n    {} {}{}{}", &parameter == parameters.data() ? "" : ",", parameter.type,
                        isBuffer ? restrict : "", isBuffer ? " " : "", parameter.name);
  }
  return text + ")";
}

}  // namespace rise::emit
