// Scalars in memory, in text and under casts.
#include <cmath>
#include <limits>

#include "core/scalar.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

using namespace rise;
using enum ScalarType;

TEST_CASE("a scalar survives memory and its own text", "[core][scalars]") {
  for (const std::uint64_t seed : seeds(500)) {
    Random random(seed);
    std::array<std::byte, 8> bytes{};
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.oneIn(3) ? 255 : random.between(0, 255));
    for (const ScalarType type : scalarTypes) {
      const Scalar value = Scalar::load(type, bytes.data());
      const std::string text = toString(value);
      INFO("seed " << seed << ": " << text << nameOf(type));
      std::array<std::byte, 8> copy{};
      value.store(copy.data());
      REQUIRE(Scalar::load(type, copy.data()) == value);
      if (type == F64) REQUIRE(Scalar::ofFloat(type, std::strtod(text.c_str(), nullptr)) == value);
      if (type == F32 || type == F16) REQUIRE(Scalar::ofFloat(type, std::strtof(text.c_str(), nullptr)) == value);
      if (isInteger(type)) REQUIRE(Scalar::ofInteger(type, static_cast<std::int64_t>(std::stoull(text))) == value);
    }
  }
}

TEST_CASE("casts wrap integers, saturate floats and round once", "[core][scalars]") {
  const auto cast = [](const Scalar& value, ScalarType type) { return toString(value.castTo(type)); };
  CHECK(cast(Scalar::ofInteger(I32, 200), I8) == "-56");
  CHECK(cast(Scalar::ofInteger(I8, -1), U64) == "18446744073709551615");
  CHECK(cast(Scalar::ofInteger(I32, 256), Bool) == "true");
  CHECK(cast(Scalar::highest(U64), F32) == "1.8446744e+19");
  CHECK(cast(Scalar::ofFloat(F32, -2.9), I16) == "-2");
  CHECK(cast(Scalar::ofFloat(F32, -0.5), U8) == "0");
  CHECK(cast(Scalar::ofFloat(F64, 1e19), I64) == "9223372036854775807");
  CHECK(cast(Scalar::ofFloat(F64, 1e19), U64) == "10000000000000000000");
  CHECK(cast(Scalar::ofFloat(F64, std::nan("")), I32) == "0");
  CHECK(cast(Scalar::ofFloat(F32, 65520), F16) == "inf");
  // By way of a wider float, each would land on a tie and round down.
  CHECK(cast(Scalar::ofFloat(F64, 2049 + 1e-9), F16) == "2050.0");
  const std::int64_t aboveTie = (std::int64_t{1} << 60U) + (std::int64_t{1} << 36U) + 1;
  CHECK(Scalar::ofInteger(I64, aboveTie).castTo(F32).real() == std::ldexp(1, 60) + std::ldexp(1, 37));
}
