#include "emit/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "emit/operations.hpp"
#include "loops/walk.hpp"

namespace rise::emit {

using namespace loops;

namespace {

/// Spells operations on `float`s, or on vectors of them.
struct Floats {
  std::string suffix() const { return lanes == 1 ? "" : std::to_string(lanes); }
  std::string type() const { return dialect.valueType(ScalarType::F32, lanes); }
  std::string words() const { return dialect.valueType(ScalarType::U32, lanes); }
  std::string all(const char* number) const {
    return Operations(dialect).spread(ScalarType::F32, lanes, {number}).code;
  }

  std::string apply(Primitive primitive, std::initializer_list<Text> operands) const {
    return dialect.builtin(primitive, ScalarType::F32, lanes, operands).code;
  }
  /// `x * factor + addend`, rounded once.
  std::string fused(const char* x, const char* factor, const std::string& addend) const {
    return apply(Primitive::Fma, {{x}, {all(factor)}, {addend}});
  }
  std::string where(const std::string& test, const std::string& whenTrue, const std::string& whenFalse) const {
    return Operations(dialect).select(ScalarType::F32, lanes, {test}, {whenTrue}, {whenFalse}).code;
  }
  std::string bitsOf(const char* value) const {
    return dialect.reinterpret(ScalarType::F32, ScalarType::U32, lanes, {value}).code;
  }
  std::string withBits(const char* bits) const {
    return dialect.reinterpret(ScalarType::U32, ScalarType::F32, lanes, {bits, Text::Binding::Bits}).code;
  }

  std::string pairType() const {
    return dialect.need("sine_cosine" + suffix(),
                        fmt::format("typedef struct {{\n  {} sine, cosine;\n}} sine_cosine{};\n", type(), suffix()));
  }

  Dialect& dialect;
  int lanes;
};

/// Up to this size, three parts of a quarter turn are enough.
constexpr const char* nearLimit = "65536.0f";

// Adding 1.5 * 2^23 rounds to whole quarter turns and leaves their count in the low bits. They are taken off in three
// parts (Cody and Waite), and minimax polynomials cover the rest.
std::string nearWaves(const Floats& floats) {
  constexpr const char* body = R"({{
  const {0} shifted = {1};
  const {0} turns = shifted - 12582912.0f;
  {0} r = {2};
  r = {3};
  r = {4};
  const {0} square = r * r;
  const {0} s = r * (((-0.000195030691f * square + 0.00833207089f) * square - 0.166666538f) * square + 1.0f);
  const {0} c = ((-0.0013587008f * square + 0.0416555069f) * square - 0.499998838f) * square + 1.0f;
  const {5} count = {6};
{7}  return both;
}})";
  constexpr const char* portableTurn = R"(  const {0} sine = {2};
  const {0} cosine = {3};
  const {1} both = {{{4}, {5}}};
)";
  // The same, in the one form of which NVIDIA's assembler makes both tests with one instruction.
  constexpr const char* nvidiaTurn = R"(  sine_cosine both;
  asm("{ .reg .pred odd, flips; .reg .b32 one, two; .reg .f32 ns, a, b, na, nb;"
      "and.b32 one, %4, 1; setp.ne.u32 odd, one, 0; and.b32 two, %4, 2; setp.ne.u32 flips, two, 0;"
      "neg.f32 ns, %2; selp.f32 a, %3, %2, odd; selp.f32 b, ns, %3, odd;"
      "neg.f32 na, a; neg.f32 nb, b; selp.f32 %0, na, a, flips; selp.f32 %1, nb, b, flips; }"
      : "=f"(both.sine), "=f"(both.cosine) : "f"(s), "f"(c), "r"(count));
)";
  const std::string pair = floats.pairType();
  const char* isOdd = "(count & 1u) != 0u";
  const char* flips = "(count & 2u) != 0u";
  const std::string turn = floats.lanes == 1 && floats.dialect.takePtx()
                               ? nvidiaTurn
                               : fmt::format(portableTurn, floats.type(), pair, floats.where(isOdd, "c", "s"),
                                             floats.where(isOdd, "-s", "c"), floats.where(flips, "-sine", "sine"),
                                             floats.where(flips, "-cosine", "cosine"));
  return floats.dialect.function(
      pair, "near_waves" + floats.suffix(), floats.type() + " x",
      fmt::format(body, floats.type(), floats.fused("x", "0.636619747f", floats.all("12582912.0f")),
                  floats.fused("turns", "-1.57079625f", "x"), floats.fused("turns", "-7.54978942e-8f", "r"),
                  floats.fused("turns", "-5.39030253e-15f", "r"), floats.words(), floats.bitsOf("shifted"), turn),
      Inlining::Always);
}

// Lane by lane, since PoCL's vector functions spoil a small lane beside a huge one.
std::string farWave(const Floats& floats) {
  constexpr const char* body = R"({{
  union {{
    {0} all;
    float each[{1}];
  }} lanes = {{x}};
{2}
  for (int i = 0; i < {1}; ++i) lanes.each[i] = is_sine ? {3} : {4};
  return lanes.all;
}})";
  const Floats one{floats.dialect, 1};
  return floats.dialect.function(
      floats.type(), "far_wave" + floats.suffix(), floats.type() + " x, int is_sine",
      fmt::format(body, floats.type(), floats.lanes, floats.dialect.unrollPragma(1),
                  one.apply(Primitive::Sin, {{"lanes.each[i]"}}), one.apply(Primitive::Cos, {{"lanes.each[i]"}})),
      Inlining::Never);
}

/// A GPU has few lanes, and chooses between scalars in fewer steps than between vectors.
std::string wavesByLanes(const Floats& floats) {
  Dialect& dialect = floats.dialect;
  const Floats one{dialect, 1};
  std::string near;
  std::string far;
  std::string largest;
  for (int lane = 0; lane < floats.lanes; ++lane) {
    const auto of = [&](const char* vector) { return floats.lanes == 1 ? vector : dialect.lane({vector}, lane).code; };
    const std::string size = one.apply(Primitive::Abs, {{of("x")}});
    largest = lane == 0 ? size : one.apply(Primitive::Max, {{largest}, {size}});
    near += fmt::format("  const {0} lane{1} = {2}({3});\n  {4} = lane{1}.sine;\n  {5} = lane{1}.cosine;\n",
                        one.pairType(), lane, nearWaves(one), of("x"), of("both.sine"), of("both.cosine"));
    far += fmt::format("    {2} = {0} > {1} ? {3} : {2};\n    {4} = {0} > {1} ? {5} : {4};\n", size, nearLimit,
                       of("both.sine"), of("sines"), of("both.cosine"), of("cosines"));
  }
  return fmt::format(
      "  {0} both;\n{1}  if ({2} > {3}) {{\n    const {4} sines = {5}(x, 1), cosines = {5}(x, 0);\n{6}  }}\n",
      floats.pairType(), near, largest, nearLimit, floats.type(), farWave(floats), far);
}

std::string wavesByVectors(const Floats& floats) {
  constexpr const char* body = R"(  {0} both = {1}(x);
  const {2} is_far = {3} > {4};
  if ({5}) {{
    both.sine = {6};
    both.cosine = {7};
  }}
)";
  const std::string far = farWave(floats);
  return fmt::format(
      body, floats.pairType(), nearWaves(floats), floats.dialect.valueType(ScalarType::Bool, floats.lanes),
      floats.apply(Primitive::Abs, {{"x"}}), nearLimit, floats.dialect.any(floats.lanes, {"is_far"}).code,
      floats.where("is_far", far + "(x, 1)", "both.sine"), floats.where("is_far", far + "(x, 0)", "both.cosine"));
}

}  // namespace

SineAndCosine sineAndCosine(Dialect& dialect, int lanes) {
  const Floats floats{dialect, lanes};
  const bool byLanes = lanes == 1 || dialect.target().kind == DeviceKind::Gpu;
  const std::string body = "{\n" + (byLanes ? wavesByLanes(floats) : wavesByVectors(floats)) + "  return both;\n}";
  return {floats.pairType(), dialect.function(floats.pairType(), "sine_and_cosine" + floats.suffix(),
                                              floats.type() + " x", body, Inlining::Always)};
}

// The power of two is applied in two halves, so that results which overflow or are subnormal come out right.
std::string exponential(Dialect& dialect, int lanes) {
  constexpr const char* body = R"({{
  x = {1};
  x = {2};
  const {0} shifted = {3};
  const {0} doublings = shifted - 12582912.0f;
  {0} r = {4};
  r = {5};
  const {0} high = ((0.00138888892f + 0.000198412701f * r) * r + 0.00833333377f) * r + 0.0416666679f;
  const {0} power = (((high * r + 0.166666672f) * r + 0.5f) * r + 1.0f) * r + 1.0f;
  const {6} biased = {7} - 0x4b400000u + 254u;
  return power * {8} * {9};
}})";
  const Floats floats{dialect, lanes};
  return dialect.function(
      floats.type(), "exponential" + floats.suffix(), floats.type() + " x",
      fmt::format(body, floats.type(), floats.where("x > 89.0f", floats.all("89.0f"), "x"),
                  floats.where("x < -104.0f", floats.all("-104.0f"), "x"),
                  floats.fused("x", "1.44269502f", floats.all("12582912.0f")),
                  floats.fused("doublings", "-0.693145752f", "x"), floats.fused("doublings", "-1.42860677e-6f", "r"),
                  floats.words(), floats.bitsOf("shifted"), floats.withBits("biased >> 1 << 23"),
                  floats.withBits("(biased - (biased >> 1)) << 23")),
      Inlining::Always);
}

std::string rootOfNormal(Dialect& dialect, Primitive root) {
  constexpr const char* body = R"({{
  float root;
  asm("{}.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}})";
  const std::string name(infoOf(root).name);
  return dialect.function("float", name + "_of_normal", "float x", fmt::format(body, name));
}

std::string streamingStore(Dialect& dialect, ScalarType type, int lanes) {
  constexpr const char* body = R"({{
#ifdef __clang__
  if ((__SIZE_TYPE__)to % sizeof value == 0) {{
    __builtin_nontemporal_store(value, ({0})to);
    return;
  }}
#endif
  *({1})to = value;
}})";
  const std::string vector = dialect.valueType(type, lanes);
  const auto global = [&](const std::string& element) { return dialect.pointerType(AddressSpace::Global, element); };
  return dialect.function(
      "void", "stream_" + vector, fmt::format("{} to, {} value", global(dialect.valueType(type)), vector),
      fmt::format(body, global(vector), global(dialect.unalignedType(type, lanes))), Inlining::Always);
}

std::set<Symbol> normalValuesOf(const Block& block) {
  // What a value is at least, where it is no NaN.
  enum class Bound { Unknown, Zero, Normal };
  std::unordered_map<Symbol, Bound> bounds;
  const auto boundOf = [&](const Operand& operand) {
    if (const auto* variable = std::get_if<Variable>(&operand)) return bounds[variable->symbol];
    const double value = std::get<Scalar>(operand).real();
    return value >= std::numeric_limits<float>::min() ? Bound::Normal : value >= 0 ? Bound::Zero : Bound::Unknown;
  };
  std::set<Symbol> normal;
  visitStatements(block, [&](const Statement& statement) {
    const auto* compute = statement.as<Compute>();
    if (compute == nullptr || compute->result.type != ScalarType::F32) return;
    const auto& operands = compute->operands;
    Bound& bound = bounds[compute->result.symbol];
    if (compute->primitive == Primitive::Abs || (compute->primitive == Primitive::Mul && operands[0] == operands[1])) {
      bound = Bound::Zero;
    } else if (compute->primitive == Primitive::Add) {
      const auto [lower, higher] = std::minmax({boundOf(operands[0]), boundOf(operands[1])});
      if (lower != Bound::Unknown) bound = higher;
    }
    if (bound == Bound::Normal) normal.insert(compute->result.symbol);
  });
  return normal;
}

}  // namespace rise::emit
