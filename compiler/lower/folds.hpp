// Primitives with state: an accumulator that each step replaces, or an array that each step updates.
#pragma once

#include "lower/code.hpp"

namespace rise::lowering {

/// `state = op(state, x)` for each element. `each`, if given, sees every new state.
Value fold(Code& code, const Value& op, const Value& init, const Value& elements, loops::LoopKind kind,
           const Span& span, const std::function<void(const Size&, const Value&)>& each = {});

Value scattered(Code& code, const Value& indices, const Value& values, const Value& base, const Span& span);
Value updatedByIndex(Code& code, const Value& op, const Value& bins, const Value& pairs, const Span& span);

/// Whether the term has a map across threads or work-items.
bool hasParallelMap(const Term& term);

}  // namespace rise::lowering
