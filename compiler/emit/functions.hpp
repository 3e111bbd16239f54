// Functions of `float` that are worth more than a call of OpenCL's own. All stay within OpenCL's error bounds.
#pragma once

#include "emit/opencl.hpp"
#include "emit/operations.hpp"

namespace rise::emit {

/// The type, with the members `sine` and `cosine`, and the function that makes one from an angle.
struct SineAndCosine {
  std::string type;
  std::string function;
};
SineAndCosine sineAndCosine(Preamble& preamble, int lanes, OpenClVendor vendor);

/// `exp` on a vector of a CPU, where it is inlined and so some times faster than the driver's.
std::string exponential(Preamble& preamble, int lanes);

/// NVIDIA's `sqrt` or `rsqrt` instruction alone, without the scaling that a subnormal argument needs.
std::string rootOfNormal(Preamble& preamble, Primitive root);

/// The values that are sure to be positive and normal, infinite or NaN, as a constant plus squares is.
std::set<Symbol> normalValuesOf(const loops::Block& block);

}  // namespace rise::emit
