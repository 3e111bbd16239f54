// What a term needs of its sizes.
#pragma once

#include "core/program.hpp"

namespace rise {

/// Each primitive's requirement, that its sizes are natural and their divisors positive, and that types which meet
/// have equal sizes; each guarded by the `if`s on sizes around it. Leaves out what `facts` or the others prove.
std::vector<Requirement> requirementsOf(const Term& term, const Facts& facts);

/// Those of the program's requirements that do not follow from its body's: what its printed form must state.
std::vector<Requirement> unimpliedRequirements(const Program& program);

}  // namespace rise
