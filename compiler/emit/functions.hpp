// Functions that are worth more than the device's own. All stay within OpenCL's error bounds.
#pragma once

#include "emit/dialect.hpp"

namespace rise::emit {

/// The type, with the members `sine` and `cosine`, and the function that makes one from an angle.
struct SineAndCosine {
  std::string type;
  std::string function;
};
SineAndCosine sineAndCosine(Dialect& dialect, int lanes);

/// `exp` on a vector of a CPU, where it is inlined and so some times faster than the driver's.
std::string exponential(Dialect& dialect, int lanes);

/// NVIDIA's `sqrt` or `rsqrt` instruction alone, without the scaling that a subnormal argument needs.
std::string rootOfNormal(Dialect& dialect, Primitive root);

/// Stores a vector past a CPU's cache, where its place starts a cache line.
std::string streamingStore(Dialect& dialect, ScalarType type, int lanes);

/// The values that are sure to be positive and normal, infinite or NaN, as a constant plus squares is.
std::set<Symbol> normalValuesOf(const loops::Block& block);

}  // namespace rise::emit
