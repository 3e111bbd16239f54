// The kinds of random program that the fuzzer writes, beyond the generator's own.
#pragma once

#include "executor/checking/generator.hpp"
#include "support/random.hpp"

namespace rise::fuzz {

using namespace checking;

enum class Style {
  HighLevel,
  LowLevel,
  Reckless,  ///< Low-level, with no care for races: it must be refused, or be right
  Patterns,  ///< Mostly the shapes that `auto` has schedules for
};

Text lowLevelForm(Generator& make, const Type& type, const Scope& scope);
Text patternForm(Generator& make, const Type& type, const Scope& scope);

}  // namespace rise::fuzz
