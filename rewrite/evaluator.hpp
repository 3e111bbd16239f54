// Runs a strategy expression that `checkStrategy` has passed.
#pragma once

#include "rewrite/strategy_check.hpp"

namespace rise {

/// Throws a diagnostic where the strategy passes a limit, and gives its failure where it does not apply.
Outcome evaluateStrategy(const ast::Node& strategy, const Catalogue& catalogue, const CheckedStrategy& checked,
                         Derivation& derivation, const Term& term, const Place& place);

/// The sides of a choice, those of the strategies that it names included. They refer to all these arguments.
std::vector<Alternative> alternativesOf(const ast::Node& choice, const Catalogue& catalogue,
                                        const CheckedStrategy& checked, Derivation& derivation);

}  // namespace rise
