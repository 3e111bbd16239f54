// The strategies that search by equality saturation, and the predicate `fits`.
#pragma once

#include "rewrite/builtins.hpp"

namespace rise::saturation {

void addStrategies(std::vector<Builtin>& table);

}  // namespace rise::saturation
