// Tuned values on disk; docs/tuning.md states the format. A file only ever gives numbers to the strategy that the user
// chose, and every schedule is right for any of them, so whatever it holds cannot change a result.
#pragma once

#include "executor/job.hpp"

namespace rise {

/// `blur.tuning.json` beside `blur.rise`.
std::filesystem::path tuningFileFor(const std::filesystem::path& program);

/// What the job's tuning file holds for its program, options and device at these sizes. A file that cannot be used
/// gives nothing, and a warning.
ParameterValues tunedValues(const Job& job, const SizeValues& sizes);

struct Tuned {
  ParameterValues values;
  double microseconds = 0;
  double baselineMicroseconds = 0;
};

/// Throws where `saveTuned` would have to, so that no search is made in vain.
void checkTuningFile(const Job& job);

/// Adds an entry to the job's tuning file, in place of any for the same options, device and sizes. The file changes
/// whole or not at all, and keeps all else that it holds.
void saveTuned(const Job& job, const SizeValues& sizes, const Tuned& tuned);

}  // namespace rise
