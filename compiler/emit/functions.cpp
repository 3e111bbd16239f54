#include "emit/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "loops/walk.hpp"

namespace rise::emit {

using namespace loops;

// Adding 1.5 * 2^23 rounds to whole quarter turns and leaves their count in the low bits. They are taken off in three
// parts (Cody and Waite), and minimax polynomials cover the rest to 2 ulp. Beyond the limit three parts are too few,
// and OpenCL's own functions take over: lane by lane, since PoCL's vector ones spoil a small lane beside a huge one.
SineAndCosine sineAndCosine(Preamble& preamble, int lanes) {
  constexpr const char* definition = R"(typedef struct {{
  float{0} sine, cosine;
}} sine_cosine{0};

__attribute__((noinline, cold)) float{0} far_wave{0}(float{0} x, int is_sine) {{
  union {{
    float{0} all;
    float each[{2}];
  }} lanes = {{x}};
#pragma unroll 1
  for (int i = 0; i < {2}; ++i) lanes.each[i] = is_sine ? sin(lanes.each[i]) : cos(lanes.each[i]);
  return lanes.all;
}}

__attribute__((always_inline)) sine_cosine{0} sine_and_cosine{0}(float{0} x) {{
  const float{0} shifted = fma(x, (float{0})(0.636619747f), (float{0})(12582912.0f));
  const float{0} turns = shifted - 12582912.0f;
  float{0} r = fma(turns, (float{0})(-1.57079625f), x);
  r = fma(turns, (float{0})(-7.54978942e-8f), r);
  r = fma(turns, (float{0})(-5.39030253e-15f), r);
  const float{0} square = r * r;
  const float{0} s = r * (((-0.000195030691f * square + 0.00833207089f) * square - 0.166666538f) * square + 1.0f);
  const float{0} c = ((-0.0013587008f * square + 0.0416555069f) * square - 0.499998838f) * square + 1.0f;
  const uint{0} count = as_uint{0}(shifted);
  const uint{0} sign = (count << 30) & 0x80000000u;
  sine_cosine{0} both;
  both.sine = as_float{0}(as_uint{0}((count & 1u) != 0u ? c : s) ^ sign);
  both.cosine = as_float{0}(as_uint{0}((count & 1u) != 0u ? -s : c) ^ sign);
  const float{0} size = fabs(x);
  if ({1}) {{
    both.sine = size > {3} ? far_wave{0}(x, 1) : both.sine;
    both.cosine = size > {3} ? far_wave{0}(x, 0) : both.cosine;
  }}
  return both;
}}
)";
  const std::string width = lanes == 1 ? "" : std::to_string(lanes);
  const std::string limit = "65536.0f";
  // A GPU has few lanes, and takes their largest in fewer steps than it compares them.
  std::string largest = lanes == 1 ? "size" : "size.s0";
  for (int lane = 1; lane < lanes; ++lane) largest = fmt::format("fmax({}, size.s{:x})", largest, lane);
  const std::string isFar = lanes > 4 ? "any(size > " + limit + ")" : largest + " > " + limit;
  return {"sine_cosine" + width,
          preamble.need("sine_and_cosine" + width, fmt::format(definition, width, isFar, lanes, limit))};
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
