// A search's trials as a table and as a picture. The first trial is the baseline.
#pragma once

#include "executor/search/trial.hpp"

namespace rise {

/// `blocked with rows=4`
std::string toString(const Candidate& candidate);

/// A row for each trial, and a column for each parameter that any of them sets.
std::string csvOf(std::span<const Trial> trials);

/// An SVG of each candidate's time, with the best so far and the baseline.
std::string plotOf(std::span<const Trial> trials, std::string_view title);

}  // namespace rise
