// The strategies that are written in C++: combinators, traversals, predicates, and the rules that no pattern can say.
#pragma once

#include "rewrite/derivation.hpp"

namespace rise {

/// One application of a built-in strategy.
struct Invocation {
  /// With its numbers: `tile(32, 32)`.
  std::string name;
  std::vector<std::int64_t> numbers;
  std::vector<Strategy> strategies;
  const Term& term;
  const Place& place;
  Derivation& derivation;
};

enum class ParameterKind { Number, Strategy, Any };

struct Builtin {
  std::string name;
  std::vector<ParameterKind> parameters;
  std::function<Outcome(const Invocation&)> apply;
  /// Whether the last parameter may be given any number of times.
  bool repeatsLast = false;
};

std::span<const Builtin> builtins();

}  // namespace rise
