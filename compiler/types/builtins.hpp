// The names that are neither the user's nor the prelude's, and their shapes.
#pragma once

#include "types/checked.hpp"

namespace rise {

checked::Expression builtinExpression(const checked::Builtin& builtin, const Span& span, Unifier& unifier);
checked::Expression numberExpression(const Numeral& numeral, const Span& span, Unifier& unifier);
std::optional<checked::Expression> builtinNamed(const std::string& name, const Span& span, checked::Origin origin,
                                                Unifier& unifier);
std::vector<std::string> builtinNames();

/// `parameters[0] -> parameters[1] -> ... -> result`
ShapePointer curried(const std::vector<ShapePointer>& parameters, ShapePointer result);

}  // namespace rise
