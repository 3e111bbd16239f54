#include "core/arithmetic.hpp"

#include <cmath>
#include <limits>

#include "core/support.hpp"
#include "support/catch.hpp"

namespace rise {
namespace {

using enum Primitive;
using enum ScalarType;

constexpr auto lowest64 = std::numeric_limits<std::int64_t>::min();
constexpr auto highest64 = std::numeric_limits<std::int64_t>::max();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

template <class Number>
struct Example {
  Primitive primitive;
  ScalarType type;
  std::vector<Number> operands;
  Number expected;
};

TEST_CASE("Integer arithmetic wraps and never traps", "[core][arithmetic]") {
  const std::vector<Example<std::int64_t>> examples = {
      {Add, U8, {200, 100}, 44},
      {Add, I8, {127, 1}, -128},
      {Add, I64, {highest64, 1}, lowest64},
      {Sub, U16, {0, 1}, 65535},
      {Mul, I32, {65536, 65537}, 65536},
      {Div, I32, {-7, 2}, -3},
      {Div, I32, {7, 0}, 0},
      {Div, I8, {-128, -1}, -128},
      {Div, I64, {lowest64, -1}, lowest64},
      {Div, U64, {-1, 2}, highest64},
      {Div, U64, {5, -1}, 0},
      {Rem, I32, {-7, 2}, -1},
      {Rem, I32, {7, -2}, 1},
      {Rem, U8, {7, 0}, 0},
      {Rem, I64, {lowest64, -1}, 0},
      {Rem, U64, {5, -1}, 5},
      {Neg, U8, {1}, 255},
      {Abs, I16, {-5}, 5},
      {Abs, I16, {-32768}, -32768},
      {Abs, U64, {-1}, -1},
      {Min, I32, {-1, 1}, -1},
      {Min, U64, {-1, 1}, 1},
      {Max, U32, {4000000000, 1}, 4000000000},
      {BitAnd, I8, {-1, 12}, 12},
      {BitOr, U8, {9, 12}, 13},
      {BitXor, U8, {9, 12}, 5},
      {ShiftLeft, U8, {129, 9}, 2},
      {ShiftLeft, I32, {1, -1}, -2147483648},
      {ShiftRight, I16, {-8, 17}, -4},
      {ShiftRight, U32, {2147483648, 31}, 1},
      {ShiftRight, U64, {-1, 63}, 1},
      {Less, I64, {-1, 0}, 1},
      {Less, U64, {-1, 0}, 0},
      {LessEqual, I8, {3, 3}, 1},
      {Greater, I8, {3, 3}, 0},
      {GreaterEqual, U8, {200, 3}, 1},
      {Equal, Bool, {1, 1}, 1},
      {NotEqual, Bool, {1, 0}, 1},
      {Not, Bool, {1}, 0},
  };
  for (const auto& [primitive, type, operands, expected] : examples) {
    INFO(infoOf(primitive).name << " on " << nameOf(type) << " " << operands[0]);
    const auto scalars = mapped(operands, [type = type](std::int64_t x) { return Scalar::ofInteger(type, x); });
    CHECK(compute(primitive, scalars, type).integer() == expected);
  }
}

TEST_CASE("Float arithmetic rounds to its own type after each operation", "[core][arithmetic]") {
  const std::vector<Example<double>> examples = {
      {Add, F16, {2048, 1}, 2048},
      {Add, F16, {2050, 1}, 2052},
      {Mul, F16, {256, 256}, infinity},
      {Add, F32, {16777216, 1}, 16777216},
      {Add, F64, {16777216, 1}, 16777217},
      {Fma, F32, {4097, 4097, -16785408}, 1},
      {Div, F32, {-1, 0}, -infinity},
      {Rem, F32, {-7.5, 2}, -1.5},
      {Rem, F32, {1, 0}, notANumber},
      {Neg, F32, {0}, -0.0},
      {Abs, F32, {-0.0}, 0},
      {Min, F32, {notANumber, 2}, 2},
      {Max, F64, {2, notANumber}, 2},
      {Round, F32, {2.5}, 2},
      {Round, F32, {-3.5}, -4},
      {Floor, F32, {-0.5}, -1},
      {Ceil, F32, {-0.5}, -0.0},
      {Sqrt, F64, {2.25}, 1.5},
      {Rsqrt, F32, {16}, 0.25},
      {Pow, F32, {-2, 3}, -8},
      {Log, F32, {0}, -infinity},
      {Exp, F16, {1}, 2.71875},
      {Sin, F16, {1}, 0.84130859375},
      {Cos, F16, {1}, 0.54052734375},
      {Tan, F16, {1}, 1.5576171875},
      {Tanh, F16, {1}, 0.76171875},
      {IsNaN, F16, {notANumber}, 1},
      {Equal, F32, {notANumber, notANumber}, 0},
      {NotEqual, F32, {notANumber, notANumber}, 1},
      {GreaterEqual, F32, {notANumber, 0}, 0},
      {Equal, F32, {0, -0.0}, 1},
  };
  for (const auto& [primitive, type, operands, expected] : examples) {
    INFO(infoOf(primitive).name << " on " << nameOf(type) << " " << operands[0]);
    const auto scalars = mapped(operands, [type = type](double x) { return Scalar::ofFloat(type, x); });
    const double got = compute(primitive, scalars, type).real();
    INFO(got);
    CHECK((std::isnan(expected) ? std::isnan(got) : got == expected && std::signbit(got) == std::signbit(expected)));
  }
}

}  // namespace
}  // namespace rise
