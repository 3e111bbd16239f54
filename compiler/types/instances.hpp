// The ways into a checked definition or rule: as a program's entry, with given terms, or with everything left open.
#pragma once

#include "types/module.hpp"
#include "types/value.hpp"

namespace rise {

/// Each open shape of the scheme stands for a new type variable.
std::shared_ptr<const Grounding> openGrounding(const Scheme& scheme, const Span& span);
/// The scheme where it takes these types, which a function's parameters or a tuple's components begin with.
/// Null where it cannot.
std::shared_ptr<const Grounding> groundingFor(const Scheme& scheme, std::span<const Type> types, const Span& span);

Program entryOf(const checked::Definition& definition);
/// Each may use those before it, which are not expanded again.
std::vector<DefinitionSummary> summariesOf(std::span<const std::shared_ptr<const checked::Definition>> definitions);
Expansion expandCall(const checked::Definition& definition, const std::vector<Term>& arguments, const Span& span);
TypedRule expandRule(const std::shared_ptr<const CheckedRule>& rule, const ast::Declaration& declaration);

}  // namespace rise
