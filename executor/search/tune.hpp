// Searches the parameters of a job's strategy, `auto`'s among them, for the values that run fastest on its device.
#pragma once

#include "executor/search/search.hpp"

namespace rise {

/// What `tune` would search. One with no value of its own, since the strategy leaves it open, has a `usual` of -1.
std::vector<Tunable> parametersOf(const Job& job, const SizeValues& sizes, const ParameterRanges& ranges = {});

/// The baseline is the strategy with no values or, where it needs some, `auto`. Unless values are faster than the
/// strategy's own, there is no `best`. The result goes to the job's tuning file, if it has one.
SearchResult tune(const Job& job, const Arguments& arguments, const SearchSettings& settings);

}  // namespace rise
