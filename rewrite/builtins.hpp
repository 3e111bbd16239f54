// The strategies that are written in C++: combinators, traversals, predicates, and the rules that no pattern can say.
#pragma once

#include "rewrite/derivation.hpp"

namespace rise {

struct TermPattern;
namespace saturation {
struct Sketch;
}

/// One side of a choice `s <+ t <+ ...`, for a search to try by itself. Its steps are not recorded.
struct Alternative {
  /// With its arguments: `splitJoin(8)`.
  std::string name;
  /// The left side, where it is a rule that is written in RISE.
  const TermPattern* pattern = nullptr;
  Strategy apply;
};

/// One application of a built-in strategy.
struct Invocation {
  /// With its numbers: `tile(32, 32)`.
  std::string name;
  std::vector<std::int64_t> numbers;
  std::vector<Strategy> strategies;
  const Term& term;
  const Place& place;
  Derivation& derivation;
  std::shared_ptr<const saturation::Sketch> sketch;
  std::vector<Alternative> alternatives;
  std::vector<Size> sizes;
  std::vector<std::string> names;
};

enum class ParameterKind {
  Number,  ///< A constant, in `Invocation::numbers`
  Size,    ///< One that may also name the program's sizes, in `Invocation::sizes`
  Name,    ///< A `let`'s, in quotes
  Strategy,
  Sketch,
  Alternatives,
  Any,
};

struct Builtin {
  std::string name;
  std::vector<ParameterKind> parameters;
  std::function<Outcome(const Invocation&)> apply;
  /// Whether the last parameter may be given any number of times.
  bool repeatsLast = false;
  /// How many of the last parameters may be left out.
  std::size_t optional = 0;
};

std::span<const Builtin> builtins();

}  // namespace rise
