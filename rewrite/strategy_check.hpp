// Checks a strategy before it runs, with all that it uses, so that a mistake in an alternative that is not taken or
// inside `try` is still an error.
#pragma once

#include "rewrite/catalogue.hpp"
#include "rewrite/pattern_rule.hpp"

namespace rise {

struct CheckedStrategy {
  /// Each rule that it may apply.
  std::map<const ast::Declaration*, PatternRule> rules;
  /// The `let`s that it may ask for by name.
  KeptNames names;
};

/// Throws a diagnostic for an unknown name, a wrong number or kind of arguments, and an ill-typed rule.
CheckedStrategy checkStrategy(const ast::Node& strategy, const Catalogue& catalogue);

/// The name in `name` or `name(arguments...)`, and those arguments.
const ast::Node& calleeOf(const ast::Node& node);
std::span<const ast::Node> argumentsOf(const ast::Node& node);

/// The error for a node that is not the kind of thing that its place needs.
[[noreturn]] void expected(std::string_view what, const ast::Node& node);

}  // namespace rise
