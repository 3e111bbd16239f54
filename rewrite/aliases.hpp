// Lets a strategy find a value by any of the names that the program gives it.
#pragma once

#include "rewrite/normal_form.hpp"

namespace rise {

/// Renames each `let` whose value one of these names reaches only through `let name = other` or through a tuple
/// pattern. The normal form keeps neither.
Term withAliasesResolved(const Term& term, const KeptNames& names);

}  // namespace rise
