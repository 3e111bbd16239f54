// Circular buffers and rotating registers: one loop drives every ring that its elements come from.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

enum class RingKind { Circular, Rotating };

/// The windows over `loaded`, as a stream of type `windows`.
Value ringOf(Code& code, RingKind kind, AddressSpace space, const Value& loaded, const Type& windows,
             const std::string& name, const Span& span);

/// A loop over the indices of `array`. Where that is a stream and the loop is sequential, the rings that it taps hold
/// the windows of each element when `body` reads it.
void traverse(Code& code, const Value& array, Schedule schedule, loops::Iterations iterations, const Span& span,
              const std::function<void(const Size&)>& body);

}  // namespace rise::lowering
