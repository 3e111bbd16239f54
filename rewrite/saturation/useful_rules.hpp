// Which rules a proof uses where the user names none.
#pragma once

#include "types/module.hpp"

namespace rise::saturation {

/// A choice of the module's own rules, and of the library's that lead toward one of the terms: those that bring in no
/// primitive that neither has, but for plain loops and layouts. A rule that takes a number is given each length of a
/// chunk or a vector that the terms have.
std::string usefulRules(const Module& module, const std::vector<Term>& terms);

}  // namespace rise::saturation
