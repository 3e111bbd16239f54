// The body of a loop over lanes as straight code on vectors: a value that depends on the lane is widened, and any other
// stays a scalar.
#pragma once

#include <set>

#include "core/target.hpp"
#include "loops/statement.hpp"

namespace rise::loops {

inline constexpr std::int64_t widestVector = 16;

/// Fails, and leaves the block in pieces, where control flow depends on the lane and has effects. Elements of the
/// `racy` buffers may be another work-item's to write, so no load takes more of them than it needs.
bool widen(Block& block, const Symbol& lane, int lanes, DeviceKind device, const std::set<Symbol>& racy);

}  // namespace rise::loops
