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
  /// Builds the whole body as it is after this step. Valid only during the observer's call.
  std::function<Term()> body;
};

/// Sees every step as it is made, also those of an alternative that later fails.
using RewriteObserver = std::function<void(const RewriteStep&)>;

/// The program after `strategy`, an expression with the library's and the module's rules and strategies in scope.
/// What is still high-level is left for `finish`. Throws a `Fault::User` diagnostic where the strategy fails.
Program applyStrategy(const Module& module, const Program& program, std::string_view strategy, const Target& target,
                      const RewriteObserver& observer = {});

}  // namespace rise
