#include "executor/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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
  if (tensor.type == type) return tensor;
  Tensor result = Tensor::zeros(type, tensor.shape);
  for (std::size_t position = 0, count = tensor.count(); position < count; ++position) {
    const Scalar value = tensor.at(position);
    const Scalar cast = value.castTo(type);
    if (!isFloat(type) && exactValue(cast) != exactValue(value)) {
      userError({}, fmt::format("{} holds {} values, and {}{} does not fit {}", origin, nameOf(tensor.type),
                                toString(value), placeOf(tensor, position), nameOf(type)));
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

std::optional<std::string> difference(const Tensor& got, const Tensor& expected, double tolerance) {
  if (got.type != expected.type || got.shape != expected.shape) {
    return fmt::format("got a {}, expected a {}", typeOf(got), typeOf(expected));
  }
  const double allowed = tolerance * largestMagnitude(expected);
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
