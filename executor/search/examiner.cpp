#include "executor/search/examiner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "executor/timing.hpp"
#include "syntax/printer.hpp"

namespace rise {
namespace {

/// In nodes that the interpreter evaluates: once for the expected results, and for each sample of each candidate.
constexpr double mostWorkOnce = 5e7;
constexpr double mostWorkEach = 2e6;

constexpr double timingSeconds = 0.1;
constexpr double fewestRuns = 3;
constexpr double mostRuns = 300;
/// A run this long needs neither warming up nor the device's clock.
constexpr double longRunSeconds = 0.25;

}  // namespace

Examiner::Examiner(const Job& job, const Arguments& arguments, std::optional<double> tolerance)
    : job_(job),
      arguments_(arguments),
      tolerance_(tolerance),
      expected_(workOf(job.entry(), arguments.sizes) <= mostWorkOnce ? job.reference(arguments) : job.run(arguments)),
      samples_(samplesOf(job, specialise(job.entry(), job.knownSizes({})), mostWorkEach)) {}

/// A rule of the user's may be wrong only for negative values, or only at sizes that its tiles do not divide.
std::optional<std::string> Examiner::faultOnSamples(const Candidate& candidate) const {
  if (candidate.strategy == "auto") return std::nullopt;
  for (const auto& [arguments, results] : samples_) {
    std::optional<Program> program;
    std::optional<std::string> fault;
    try {
      program = job_.scheduleAs(candidate, arguments.sizes).program;
      if (workOf(*program, arguments.sizes) > mostWorkEach) continue;
      fault = job_.disagreement(job_.interpret(*program, arguments), results, tolerance_);
    } catch (const Diagnostic& error) {
      // The strategy need not apply at these sizes.
      if (program && error.fault == Fault::User) fault = error.message;
    }
    if (fault) return fmt::format("in the interpreter with {}: {}", toString(arguments.sizes), *fault);
  }
  return std::nullopt;
}

void Examiner::runOnDevice(const Compiled& compiled, Trial& trial) const {
  const Executable executable = job_.build(compiled);
  Execution execution(executable, arguments_);
  const auto runOnce = [&] {
    execution.start();
    execution.finish();
  };
  execution.spoilResults();
  runOnce();
  if (const auto fault = job_.disagreement(execution.results(job_.resultLeaves()), expected_, tolerance_)) {
    userError({}, *fault);
  }
  const double seconds = secondsOf(runOnce);
  const auto runs = static_cast<std::size_t>(std::clamp(timingSeconds / seconds, fewestRuns, mostRuns));
  trial.microseconds =
      seconds > longRunSeconds ? seconds * 1e6 : measure(executable, execution, runs).medianMicroseconds;
}

Trial Examiner::examine(const Candidate& candidate, const std::vector<std::size_t>& known) const {
  Trial trial{candidate, Verdict::Timed};
  // An error in the program that comes only once it runs, such as an index out of range, is a wrong result.
  Verdict ofUserError = Verdict::Refused;
  try {
    const Compiled compiled = job_.compile(job_.scheduleAs(candidate, arguments_.sizes).program, arguments_.sizes);
    trial.code = std::hash<std::string>()(print(compiled.program));
    ofUserError = Verdict::Wrong;
    if (const auto fault = faultOnSamples(candidate)) userError({}, *fault);
    if (std::ranges::count(known, trial.code) != 0) {
      trial.verdict = Verdict::Same;
    } else {
      runOnDevice(compiled, trial);
    }
  } catch (const Diagnostic& error) {
    trial.verdict = error.fault == Fault::User    ? ofUserError
                    : error.fault == Fault::Limit ? Verdict::Refused
                                                  : Verdict::Failed;
    trial.note = error.message;
  }
  return trial;
}

}  // namespace rise
