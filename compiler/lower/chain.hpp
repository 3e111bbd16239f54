// `scanTiles`: work-groups that pass a running total on to each other within one kernel.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

/// The arguments are those of the primitive: `load, op, init, finish, tiles`.
Value scannedTiles(Code& code, const std::vector<Value>& arguments, const Type& type, const Span& span);

}  // namespace rise::lowering
