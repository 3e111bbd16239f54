// A dense array of scalars on the host: an input or a result of a program.
#pragma once

#include <cstddef>
#include <vector>

#include "core/scalar.hpp"

namespace rise {

/// Row-major, in the host's byte order. An empty shape is one scalar.
struct Tensor {
  /// Filled with zeros. Throws a `Fault::Limit` diagnostic where it could not fit in memory.
  static Tensor zeros(ScalarType type, std::vector<std::int64_t> shape);

  std::size_t count() const { return bytes.size() / bytesOf(type); }
  Scalar at(std::size_t position) const { return Scalar::load(type, &bytes[position * bytesOf(type)]); }
  void set(std::size_t position, const Scalar& value) { value.store(&bytes[position * bytesOf(type)]); }

  ScalarType type = ScalarType::F32;
  std::vector<std::int64_t> shape;
  std::vector<std::byte> bytes;
};

}  // namespace rise
