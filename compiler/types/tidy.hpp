// Removes the `let`s that expansion made for arguments, where they share nothing.
#pragma once

#include <unordered_set>

#include "core/term.hpp"

namespace rise {

/// Drops each `let` of `arguments` that is unused, and inlines each that is used once, unless that moves work into a
/// lambda or a branch. The nodes in `finished` hold none of them and are not entered.
Term inlineArguments(const Term& term, const std::unordered_set<Symbol>& arguments,
                     const std::unordered_set<const void*>& finished);

}  // namespace rise
