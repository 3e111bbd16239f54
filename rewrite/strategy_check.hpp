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
  /// The program's sizes, where it names one.
  std::map<std::string, Size> sizes;
};

/// The program's sizes by their names. It is called only for a strategy that may name one.
using SizeNames = std::function<std::map<std::string, Size>()>;

/// Whether the node is `a + b` or the like, `min(a, b)` or `max(a, b)`.
bool isArithmetic(const ast::Node& node);

/// Throws a diagnostic for an unknown name, a wrong number or kind of arguments, and an ill-typed rule.
CheckedStrategy checkStrategy(const ast::Node& strategy, const Catalogue& catalogue, const SizeNames& sizes = {});

/// The name in `name` or `name(arguments...)`, and those arguments.
const ast::Node& calleeOf(const ast::Node& node);
std::span<const ast::Node> argumentsOf(const ast::Node& node);

/// The error for a node that is not the kind of thing that its place needs.
[[noreturn]] void expected(std::string_view what, const ast::Node& node);

}  // namespace rise
