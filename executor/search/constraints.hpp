// Conditions on a search's parameters. Each is a RISE expression, which the interpreter evaluates.
#pragma once

#include "executor/job.hpp"

namespace rise {

class Constraints {
 public:
  /// The conditions may name the parameters, the sizes, and the device's `workGroupSize`, `localMemoryBytes` and
  /// `computeUnits`. Throws a diagnostic for one that is no such condition.
  Constraints(std::span<const std::string> conditions, std::vector<std::string> parameters, const SizeValues& sizes,
              const Target& target);

  /// `values` has one for each parameter.
  bool holdFor(const ParameterValues& values) const;

 private:
  std::vector<std::string> parameters_;
  /// Each takes the parameters in order.
  std::vector<Program> programs_;
};

}  // namespace rise
