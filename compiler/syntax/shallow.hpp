// Rewriting can nest a term deeper than the parser reads. Naming some of its parts makes it printable again.
#pragma once

#include "core/term.hpp"

namespace rise {

/// The term itself unless it is very deep; else the same computation with `let`s, none of which leaves a lambda or a
/// branch.
Term shallow(const Term& term);

}  // namespace rise
