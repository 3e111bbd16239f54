#include "core/scalar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace rise {
namespace {

static_assert(std::endian::native == std::endian::little, "a narrow integer is read as the low bytes of a wide one");

__extension__ using Half = _Float16;

constexpr std::array<std::string_view, scalarTypes.size()> names = {"bool", "i8",  "i16", "i32", "i64", "u8",
                                                                    "u16",  "u32", "u64", "f16", "f32", "f64"};
constexpr std::array<int, scalarTypes.size()> widths = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};

template <class Number>
Number read(const std::byte* from) {
  Number number{};
  std::memcpy(&number, from, sizeof number);
  return number;
}

template <class Number>
void write(std::byte* to, Number number) {
  std::memcpy(to, &number, sizeof number);
}

/// Rounds once, straight to the float type.
template <class Number>
double rounded(ScalarType type, Number number) {
  if (type == ScalarType::F16) return static_cast<double>(static_cast<Half>(number));
  if (type == ScalarType::F32) return static_cast<double>(static_cast<float>(number));
  return static_cast<double>(number);
}

}  // namespace

std::string_view nameOf(ScalarType type) { return names[static_cast<std::size_t>(type)]; }

std::optional<ScalarType> scalarTypeNamed(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(scalarTypes[found - names.begin()]);
}

int bytesOf(ScalarType type) { return widths[static_cast<std::size_t>(type)]; }

ScalarType atomicType(ScalarType type) {
  if (bytesOf(type) >= 4) return type;
  return isFloat(type) ? ScalarType::F32 : ScalarType::I32;
}

Scalar Scalar::ofInteger(ScalarType type, std::int64_t value) {
  if (isFloat(type)) return ofFloat(type, rounded(type, value));
  if (type == ScalarType::Bool) return {type, value != 0 ? 1U : 0U};
  const int unused = 64 - 8 * bytesOf(type);
  const std::uint64_t top = static_cast<std::uint64_t>(value) << unused;
  return {type, isSigned(type) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(top) >> unused) : top >> unused};
}

Scalar Scalar::ofFloat(ScalarType type, double value) {
  if (isFloat(type)) {
    const double canonical = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : rounded(type, value);
    return {type, std::bit_cast<std::uint64_t>(canonical)};
  }
  if (type == ScalarType::Bool) return ofBool(value != 0);
  if (std::isnan(value)) return {type, 0};
  if (value <= lowest(type).real()) return lowest(type);
  if (value >= highest(type).real()) return highest(type);
  return {type, isSigned(type) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                               : static_cast<std::uint64_t>(value)};
}

Scalar Scalar::lowest(ScalarType type) {
  if (isFloat(type)) return ofFloat(type, -std::numeric_limits<double>::infinity());
  return {type, isSigned(type) ? ~highest(type).bits_ : 0};
}

Scalar Scalar::highest(ScalarType type) {
  if (isFloat(type)) return ofFloat(type, std::numeric_limits<double>::infinity());
  if (type == ScalarType::Bool) return ofBool(true);
  return {type, UINT64_MAX >> (64 - 8 * bytesOf(type) + (isSigned(type) ? 1 : 0))};
}

Scalar Scalar::load(ScalarType type, const std::byte* from) {
  if (type == ScalarType::F16) return ofFloat(type, static_cast<double>(read<Half>(from)));
  if (type == ScalarType::F32) return ofFloat(type, read<float>(from));
  if (type == ScalarType::F64) return ofFloat(type, read<double>(from));
  std::int64_t value = 0;
  std::memcpy(&value, from, bytesOf(type));
  return ofInteger(type, value);
}

void Scalar::store(std::byte* to) const {
  if (type_ == ScalarType::F16) {
    write(to, static_cast<Half>(real()));
  } else if (type_ == ScalarType::F32) {
    write(to, static_cast<float>(real()));
  } else {
    std::memcpy(to, &bits_, bytesOf(type_));
  }
}

double Scalar::real() const {
  if (isFloat(type_)) return std::bit_cast<double>(bits_);
  return isSigned(type_) ? static_cast<double>(integer()) : static_cast<double>(bits_);
}

Scalar Scalar::castTo(ScalarType type) const {
  if (isFloat(type_)) return ofFloat(type, real());
  if (type_ == ScalarType::U64 && isFloat(type)) return ofFloat(type, rounded(type, bits_));
  return ofInteger(type, integer());
}

std::string toString(const Scalar& value) {
  const ScalarType type = value.type();
  if (type == ScalarType::Bool) return value.integer() != 0 ? "true" : "false";
  if (type == ScalarType::U64) return std::to_string(static_cast<std::uint64_t>(value.integer()));
  if (isInteger(type)) return std::to_string(value.integer());
  std::string text =
      type == ScalarType::F64 ? fmt::format("{}", value.real()) : fmt::format("{}", static_cast<float>(value.real()));
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

}  // namespace rise
