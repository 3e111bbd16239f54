// The numbers in `auto`'s schedules that a user or the tuner may set. A schedule declares one by asking for it, so a
// program has just the parameters of the schedules that it gets.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/target.hpp"

namespace rise {

using ParameterValues = std::map<std::string, std::int64_t>;

struct Tunable {
  std::string name;
  /// What the schedule takes where nothing is set.
  std::int64_t usual = 0;
  std::vector<std::int64_t> candidates;
};

struct Tunables {
  ParameterValues values;
  /// Those that have been asked for, each once.
  std::vector<Tunable> asked;
};

/// The value set for `name` where that is one of the `candidates`, else `usual`. Each candidate must give right results
/// for any program, beside any values of the others and within the device's limits. Tuning files store the name.
std::int64_t tunable(const Target& target, std::string_view name, std::int64_t usual,
                     std::initializer_list<std::int64_t> candidates);

}  // namespace rise
