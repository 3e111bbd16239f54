#include "executor/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/diagnostic.hpp"

namespace rise {
namespace {

/// A `long double` holds every 64-bit integer.
long double exactValue(const Scalar& value) {
  if (isFloat(value.type())) return value.real();
  if (value.type() == ScalarType::U64) return static_cast<std::uint64_t>(value.integer());
  return value.integer();
}

/// ` at [2][3]`, or nothing for a scalar.
std::string placeOf(const Tensor& tensor, std::size_t position) {
  std::string indices;
  for (std::size_t dimension = tensor.shape.size(); dimension-- > 0;) {
    indices.insert(0, fmt::format("[{}]", position % tensor.shape[dimension]));
    position /= tensor.shape[dimension];
  }
  return indices.empty() ? indices : " at " + indices;
}

void appendLiteral(std::string& text, const Tensor& tensor, std::size_t dimension, std::size_t& position) {
  if (dimension == tensor.shape.size()) {
    text += toString(tensor.at(position++));
    return;
  }
  text += '[';
  for (std::int64_t index = 0; index < tensor.shape[dimension]; ++index) {
    if (index > 0) text += ", ";
    appendLiteral(text, tensor, dimension + 1, position);
  }
  text += ']';
}

double largestMagnitude(const Tensor& tensor) {
  double largest = 0;
  for (std::size_t position = 0, count = tensor.count(); position < count; ++position) {
    const double value = tensor.at(position).real();
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

/// Calls `use` with a value of C++'s type for a number, which `f16` lacks.
bool withNativeType(ScalarType type, const auto& use) {
  switch (type) {
    case ScalarType::I8: return use(std::int8_t{});
    case ScalarType::I16: return use(std::int16_t{});
    case ScalarType::I32: return use(std::int32_t{});
    case ScalarType::I64: return use(std::int64_t{});
    case ScalarType::U8: return use(std::uint8_t{});
    case ScalarType::U16: return use(std::uint16_t{});
    case ScalarType::U32: return use(std::uint32_t{});
    case ScalarType::U64: return use(std::uint64_t{});
    case ScalarType::F32: return use(float{});
    case ScalarType::F64: return use(double{});
    default: return false;
  }
}

/// The usual conversions at the speed of memory. False where the types are others, or a value does not fit.
bool castsNatively(ScalarType from, const void* elements, Tensor& result) {
  return withNativeType(from, [&]<class From>(From value) {
    return withNativeType(result.type, [&]<class To>(To cast) {
      if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) return false;
      std::byte* const to = result.bytes.data();
      for (std::size_t position = 0, count = result.count(); position < count; ++position) {
        std::memcpy(&value, static_cast<const std::byte*>(elements) + position * sizeof value, sizeof value);
        if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
          if (!std::in_range<To>(value)) return false;
        }
        cast = static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): an i8 is a number
        std::memcpy(to + position * sizeof cast, &cast, sizeof cast);
      }
      return true;
    });
  });
}

}  // namespace

std::string typeOf(const Tensor& tensor) {
  std::string text;
  for (const std::int64_t length : tensor.shape) text += fmt::format("{}.", length);
  return text.append(nameOf(tensor.type));
}

std::optional<std::int64_t> bytesOf(ScalarType type, std::span<const std::int64_t> shape) {
  if (std::ranges::count(shape, 0) != 0) return 0;
  std::int64_t bytes = bytesOf(type);
  for (const std::int64_t length : shape) {
    if (__builtin_mul_overflow(bytes, length, &bytes)) return std::nullopt;
  }
  return bytes;
}

Tensor converted(Tensor tensor, ScalarType type, const std::string& origin) {
  return tensor.type == type ? std::move(tensor)
                             : converted(tensor.type, tensor.shape, tensor.bytes.data(), type, origin);
}

Tensor converted(ScalarType from, std::vector<std::int64_t> shape, const void* elements, ScalarType type,
                 const std::string& origin) {
  Tensor result = Tensor::zeros(type, std::move(shape));
  if (castsNatively(from, elements, result)) return result;
  for (std::size_t position = 0, count = result.count(); position < count; ++position) {
    const Scalar value = Scalar::load(from, static_cast<const std::byte*>(elements) + position * bytesOf(from));
    const Scalar cast = value.castTo(type);
    if (!isFloat(type) && exactValue(cast) != exactValue(value)) {
      userError({}, fmt::format("{} holds {} values, and {}{} does not fit {}", origin, nameOf(from), toString(value),
                                placeOf(result, position), nameOf(type)));
    }
    result.set(position, cast);
  }
  return result;
}

std::string toString(const Tensor& tensor) {
  std::string text;
  std::size_t position = 0;
  appendLiteral(text, tensor, 0, position);
  return text;
}

std::optional<std::string> difference(const Tensor& got, const Tensor& expected, double tolerance,
                                      double leastMagnitude) {
  if (got.type != expected.type || got.shape != expected.shape) {
    return fmt::format("got a {}, expected a {}", typeOf(got), typeOf(expected));
  }
  if (got.bytes == expected.bytes) return std::nullopt;
  const double allowed = tolerance * std::max(largestMagnitude(expected), leastMagnitude);
  const auto agree = [&](const Scalar& left, const Scalar& right) {
    if (left == right || (std::isnan(left.real()) && std::isnan(right.real()))) return true;
    return isFloat(got.type) && tolerance > 0 && std::abs(left.real() - right.real()) <= allowed;
  };
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t position = 0, count = got.count(); position < count; ++position) {
    if (!agree(got.at(position), expected.at(position)) && wrong++ == 0) first = position;
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} values differ; got {}{}, expected {}", wrong, got.count(), toString(got.at(first)),
                     placeOf(got, first), toString(expected.at(first)));
}

Tensor randomTensor(ScalarType type, std::vector<std::int64_t> shape, std::optional<RandomRange> range,
                    std::mt19937_64& generator) {
  if (type == ScalarType::Bool || !range) range = {0, isInteger(type) ? 99.0 : 1.0};
  const double width = range->high - range->low + (isFloat(type) ? 0 : 1);
  Tensor tensor = Tensor::zeros(type, std::move(shape));
  for (std::size_t position = 0, count = tensor.count(); position < count; ++position) {
    // The standard's distributions differ between libraries, and a seed should mean the same everywhere.
    const double value = range->low + width * static_cast<double>(generator() >> 11U) * 0x1p-53;
    tensor.set(position, Scalar::ofFloat(type, isFloat(type) ? value : std::floor(value)));
  }
  return tensor;
}

}  // namespace rise
