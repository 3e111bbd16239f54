#include "emit/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "loops/walk.hpp"

namespace rise::emit {

using namespace loops;

namespace {

std::string widthOf(int lanes) { return lanes == 1 ? "" : std::to_string(lanes); }

std::string pairType(Preamble& preamble, int lanes) {
  constexpr const char* definition = "typedef struct {{\n  float{0} sine, cosine;\n}} sine_cosine{0};\n";
  return preamble.need("sine_cosine" + widthOf(lanes), fmt::format(definition, widthOf(lanes)));
}

/// Up to this size, three parts of a quarter turn are enough.
constexpr const char* nearLimit = "65536.0f";

// Adding 1.5 * 2^23 rounds to whole quarter turns and leaves their count in the low bits. They are taken off in three
// parts (Cody and Waite), and minimax polynomials cover the rest.
std::string nearWaves(Preamble& preamble, int lanes, OpenClVendor vendor) {
  constexpr const char* definition = R"(__attribute__((always_inline)) {1} near_waves{0}(float{0} x) {{
  const float{0} shifted = fma(x, (float{0})(0.636619747f), (float{0})(12582912.0f));
  const float{0} turns = shifted - 12582912.0f;
  float{0} r = fma(turns, (float{0})(-1.57079625f), x);
  r = fma(turns, (float{0})(-7.54978942e-8f), r);
  r = fma(turns, (float{0})(-5.39030253e-15f), r);
  const float{0} square = r * r;
  const float{0} s = r * (((-0.000195030691f * square + 0.00833207089f) * square - 0.166666538f) * square + 1.0f);
  const float{0} c = ((-0.0013587008f * square + 0.0416555069f) * square - 0.499998838f) * square + 1.0f;
  const int{0} count = as_int{0}(shifted);
{2}  return both;
}}
)";
  constexpr const char* portableTurn = R"(  const float{0} sine = (count & 1) != 0 ? c : s;
  const float{0} cosine = (count & 1) != 0 ? -s : c;
  const {1} both = {{(count & 2) != 0 ? -sine : sine, (count & 2) != 0 ? -cosine : cosine}};
)";
  // The same, in the one form of which NVIDIA's assembler makes both tests with one instruction.
  constexpr const char* nvidiaTurn = R"(  sine_cosine both;
  asm("{ .reg .pred odd, flips; .reg .b32 one, two; .reg .f32 ns, a, b, na, nb;"
      "and.b32 one, %4, 1; setp.ne.u32 odd, one, 0; and.b32 two, %4, 2; setp.ne.u32 flips, two, 0;"
      "neg.f32 ns, %2; selp.f32 a, %3, %2, odd; selp.f32 b, ns, %3, odd;"
      "neg.f32 na, a; neg.f32 nb, b; selp.f32 %0, na, a, flips; selp.f32 %1, nb, b, flips; }"
      : "=f"(both.sine), "=f"(both.cosine) : "f"(s), "f"(c), "r"(count));
)";
  const std::string type = pairType(preamble, lanes);
  const std::string turn =
      vendor == OpenClVendor::Nvidia && lanes == 1 ? nvidiaTurn : fmt::format(portableTurn, widthOf(lanes), type);
  return preamble.need("near_waves" + widthOf(lanes), fmt::format(definition, widthOf(lanes), type, turn));
}

// Lane by lane, since PoCL's vector functions spoil a small lane beside a huge one.
std::string farWave(Preamble& preamble, int lanes) {
  constexpr const char* definition = R"(__attribute__((noinline, cold)) float{0} far_wave{0}(float{0} x, int is_sine) {{
  union {{
    float{0} all;
    float each[{1}];
  }} lanes = {{x}};
#pragma unroll 1
  for (int i = 0; i < {1}; ++i) lanes.each[i] = is_sine ? sin(lanes.each[i]) : cos(lanes.each[i]);
  return lanes.all;
}}
)";
  return preamble.need("far_wave" + widthOf(lanes), fmt::format(definition, widthOf(lanes), lanes));
}

}  // namespace

SineAndCosine sineAndCosine(Preamble& preamble, int lanes, OpenClVendor vendor) {
  constexpr const char* definition = R"(__attribute__((always_inline)) {1} sine_and_cosine{0}(float{0} x) {{
  {1} both;
{2}  const float{0} size = fabs(x);
  if ({3}) {{
    both.sine = size > {4} ? {5}(x, 1) : both.sine;
    both.cosine = size > {4} ? {5}(x, 0) : both.cosine;
  }}
  return both;
}}
)";
  const std::string type = pairType(preamble, lanes);
  std::string near;
  std::string isFar;
  // A GPU has few lanes, and chooses between scalars in fewer steps than between vectors.
  constexpr int mostScalars = 4;
  if (lanes == 1 || lanes > mostScalars) {
    near = fmt::format("  both = {}(x);\n", nearWaves(preamble, lanes, vendor));
    isFar = fmt::format("{}(size > {})", lanes == 1 ? "" : "any", nearLimit);
  } else {
    std::string largest = "size.s0";
    for (int lane = 0; lane < lanes; ++lane) {
      near += fmt::format(
          "  const sine_cosine lane{0} = {1}(x.s{0});\n"
          "  both.sine.s{0} = lane{0}.sine;\n  both.cosine.s{0} = lane{0}.cosine;\n",
          lane, nearWaves(preamble, 1, vendor));
      if (lane > 0) largest = fmt::format("fmax({}, size.s{})", largest, lane);
    }
    isFar = largest + " > " + nearLimit;
  }
  return {type,
          preamble.need("sine_and_cosine" + widthOf(lanes), fmt::format(definition, widthOf(lanes), type, near, isFar,
                                                                        nearLimit, farWave(preamble, lanes)))};
}

// The power of two is applied in two halves, so that results which overflow or are subnormal come out right.
std::string exponential(Preamble& preamble, int lanes) {
  constexpr const char* definition = R"(__attribute__((always_inline)) float{0} exponential{0}(float{0} x) {{
  x = x > 89.0f ? 89.0f : x;
  x = x < -104.0f ? -104.0f : x;
  const float{0} shifted = fma(x, (float{0})(1.44269502f), (float{0})(12582912.0f));
  const float{0} doublings = shifted - 12582912.0f;
  float{0} r = fma(doublings, (float{0})(-0.693145752f), x);
  r = fma(doublings, (float{0})(-1.42860677e-6f), r);
  const float{0} high = ((0.00138888892f + 0.000198412701f * r) * r + 0.00833333377f) * r + 0.0416666679f;
  const float{0} power = (((high * r + 0.166666672f) * r + 0.5f) * r + 1.0f) * r + 1.0f;
  const uint{0} biased = as_uint{0}(shifted) - 0x4b400000u + 254u;
  return power * as_float{0}(biased >> 1 << 23) * as_float{0}((biased - (biased >> 1)) << 23);
}}
)";
  return preamble.need("exponential" + widthOf(lanes), fmt::format(definition, widthOf(lanes)));
}

std::string rootOfNormal(Preamble& preamble, Primitive root) {
  constexpr const char* definition = R"(float {0}_of_normal(float x) {{
  float root;
  asm("{0}.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}}
)";
  const std::string name(infoOf(root).name);
  return preamble.need(name + "_of_normal", fmt::format(definition, name));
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
