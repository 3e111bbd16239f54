// Arrays on the host: describing, converting, printing, comparing and inventing them.
#pragma once

#include <random>
#include <span>

#include "core/tensor.hpp"

namespace rise {

/// `5.7.f32`
std::string typeOf(const Tensor& tensor);

/// The bytes of an array; nothing where they do not fit in 63 bits.
std::optional<std::int64_t> bytesOf(ScalarType type, std::span<const std::int64_t> shape);

/// Rounds into a float type; into any other, each value must fit exactly. `origin` names the array in the error.
Tensor converted(Tensor tensor, ScalarType type, const std::string& origin);
/// The same from elements that stay where they are.
Tensor converted(ScalarType from, std::vector<std::int64_t> shape, const void* elements, ScalarType type,
                 const std::string& origin);

/// As a RISE literal.
std::string toString(const Tensor& tensor);

/// Says where `got` departs from `expected`. Floats may differ by `tolerance` times the largest finite magnitude
/// expected, or `leastMagnitude` if that is more; a tolerance of 0 asks for the same bits, but for those of a NaN.
std::optional<std::string> difference(const Tensor& got, const Tensor& expected, double tolerance,
                                      double leastMagnitude = 0);

/// From `low` up to `high`, which integers may equal and floats may not.
struct RandomRange {
  double low;
  double high;
};

/// Without a range, floats lie in 0..1 and integers in 0..99.
Tensor randomTensor(ScalarType type, std::vector<std::int64_t> shape, std::optional<RandomRange> range,
                    std::mt19937_64& generator);

}  // namespace rise
