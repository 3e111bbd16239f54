// Applies a strategy to a program: the face of the rewriting engine.
#pragma once

#include <functional>
#include <string_view>

#include "core/program.hpp"
#include "core/target.hpp"

namespace rise {

class Module;

/// One application of a rule.
struct RewriteStep {
  /// With its arguments: `splitJoin(8)`.
  std::string rule;
  /// The subterm that it matched, whose span is the place, and what took its place.
  Term before;
  Term after;
  /// The whole body after this step.
  Term body;
  /// Since the step before, so with the search for its place.
  double seconds = 0;
};

/// Sees, once the strategy has ended, the steps that led to its result or to its failure. Those of a test, or of an
/// alternative that was given up, are not among them.
using RewriteObserver = std::function<void(const RewriteStep&)>;

/// The program after `strategy`, an expression with the library's and the module's rules and strategies in scope.
/// What is still high-level is left for `finish`. Throws a `Fault::User` diagnostic where the strategy fails.
Program applyStrategy(const Module& module, const Program& program, std::string_view strategy, const Target& target,
                      const RewriteObserver& observer = {});

/// Throws for the mistakes in a strategy that show before it runs. Only with a program may it name sizes.
void checkStrategy(const Module& module, std::string_view strategy, const Program* program = nullptr);

/// A place where a strategy applies.
struct Site {
  Term before;
  Term after;
  /// The whole body with `after` in it.
  Term body;
  /// Whether the strategy gives this by itself, with no `@`.
  bool isAtTop = false;
};

/// Where `strategy` applies once `first` has been applied: `first ; strategy @ match(i)` acts at the i-th, from 1.
std::vector<Site> matchesOf(const Module& module, const Program& program, std::string_view first,
                            std::string_view strategy, const Target& target);

}  // namespace rise
