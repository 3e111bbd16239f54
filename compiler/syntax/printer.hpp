// Terms as RISE source that checks back to the same program.
#pragma once

#include "core/program.hpp"

namespace rise {

/// A whole file. It states the `stated` requirements with `require`: `unimpliedRequirements` of
/// types/requirements.hpp gives those that the body does not bring by itself.
std::string print(const Program& program, std::span<const Requirement> stated);
/// The same, stating all the program's requirements.
std::string print(const Program& program);

/// An expression, over several lines where it is long. Free variables keep their names where those are unique.
std::string toString(const Term& term);

/// Source text on one line, without its middle where it is long.
std::string abridged(std::string_view text);

}  // namespace rise
