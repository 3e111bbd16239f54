// `rise prove`: finds the two programs that a user names, and writes out the proof that they are equal.
#pragma once

#include "executor/job.hpp"

namespace rise {

struct Claim {
  /// Each is a definition of the module, or a `.rise` file and so its entry. Those left out at the front are the entry.
  std::vector<std::string> programs;
  /// A choice of rules; by default, all that could help.
  std::optional<std::string> rules;
  std::optional<std::int64_t> nodeLimit;
  std::optional<std::int64_t> stepLimit;
};

/// The chain from the first program to the second, as RISE definitions with the rule of each step in a comment. The
/// options' strategy, if there is one, rewrites the second program beforehand. Throws a `Fault::User` diagnostic that
/// says why the search stopped where it finds no chain.
std::string proofOf(const Module& module, const Claim& claim, const Options& options);

}  // namespace rise
