// The functions by which one work-group sends a scalar to others in the same kernel.
#pragma once

#include "emit/opencl.hpp"
#include "emit/operations.hpp"

namespace rise::emit {

/// The name of `void send(words, bits)`, for an unsigned integer as wide as `type`.
std::string sendFunction(Preamble& preamble, ScalarType type);
/// The name of `await(words)`, which returns those bits once they are there.
std::string awaitFunction(Preamble& preamble, ScalarType type, OpenClVendor vendor);

}  // namespace rise::emit
