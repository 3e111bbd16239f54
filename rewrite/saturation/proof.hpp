// Shows two programs equal: saturates from both until they meet, and replays the chain between them rule by rule.
#pragma once

#include "rewrite/saturation/search.hpp"
#include "types/module.hpp"

namespace rise::saturation {

struct ProofRequest {
  /// A choice of rules, with the library's and the module's in scope. By default, all that could help.
  std::optional<std::string> rules;
  Limits limits;
  Target target;
};

struct ProofStep {
  std::string rule;
  Direction direction;
  /// Where it applies, and the whole body after it.
  Span place;
  Term body;
};

struct Proof {
  /// The programs are equal where the search reached its goal.
  Report report;
  /// From the first program's body to the second's, over the first's parameters.
  Term start;
  std::vector<ProofStep> steps;
  /// What each of the two asks of its sizes that the other does not. The proof takes all of it for granted.
  std::vector<Condition> onlyFirstRequires;
  std::vector<Condition> onlySecondRequires;
};

/// Parameters are paired by position. Throws a diagnostic where no input suits both programs, or their results differ
/// in type.
Proof prove(const Module& module, const Program& first, const Program& second, const ProofRequest& request);

}  // namespace rise::saturation
