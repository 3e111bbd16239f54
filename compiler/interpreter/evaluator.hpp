// Gives a term its value. The term is first turned into a tree of C++ closures in which each variable is a position,
// so that nothing is looked up by name while it runs.
#pragma once

#include "interpreter/primitives.hpp"

namespace rise::interpreter {

/// `inputs` has a value for each of the term's free variables. The term's type holds no function.
Value valueOf(const Term& term, const std::map<Symbol, Value>& inputs, Machine& machine);

}  // namespace rise::interpreter
