// The numbers that a strategy leaves open: names among its arguments, as in `tile(rows, 64)`, and the parameters of a
// rule or strategy that it names with no arguments at all.
#pragma once

#include "core/tunables.hpp"
#include "types/module.hpp"

namespace rise {

/// The values to try for each name.
using ParameterRanges = std::map<std::string, std::vector<std::int64_t>>;

/// Adds `rows=4,8,16` or `rows=1..12`. Throws a `Fault::Usage` diagnostic for any other form.
void addRange(ParameterRanges& ranges, const std::string& assignment);

/// The strategy with these values in place of their names. Other names stay as they are.
std::string withValues(const Module& module, const std::string& strategy, const ParameterValues& values);

/// Those of `given` that the strategy names, and powers of two for the other arguments that it leaves out.
ParameterRanges openParameters(const Module& module, const std::string& strategy, const ParameterRanges& given);

/// Throws unless each of `given` is open in the strategy, or lies within the candidates of one of the `tunables`.
void checkParameters(const Module& module, const std::string& strategy, const ParameterRanges& given,
                     std::span<const Tunable> tunables);

/// Each value as a range of its own.
ParameterRanges rangesOf(const ParameterValues& values);

/// `columns=64 rows=6`
std::string toString(const ParameterValues& values);

}  // namespace rise
