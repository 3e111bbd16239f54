// Compiles, checks and times one candidate after another, in a child process that may crash or hang.
#pragma once

#include "executor/child.hpp"
#include "executor/job.hpp"

namespace rise {

enum class Verdict {
  Timed,
  Same,     ///< It gives the code of an earlier candidate
  Refused,  ///< The strategy does not apply, or its result is past a limit of the device
  Wrong,    ///< Its results differ from the expected ones
  Failed,   ///< The compiler or the driver reported a fault of its own
  Crashed,
  Hung,
};
std::string_view nameOf(Verdict verdict);

struct Trial {
  Candidate candidate;
  Verdict verdict = Verdict::Refused;
  /// The median time of a run.
  double microseconds = 0;
  /// Why it was not timed.
  std::string note;
  /// A hash of its low-level program.
  std::size_t code = 0;
  /// How long the trial took.
  double seconds = 0;
};

/// On one line, and back; nothing for a damaged line.
std::string encode(const Trial& trial);
std::optional<Trial> decodeTrial(std::string_view line);

struct TrialSettings {
  /// A program that calls `serveTrials`, with its arguments.
  std::vector<std::string> worker = {thisProgram, "serve-trials"};
  /// The seconds after which a candidate counts as hung.
  double timeout = 60;
  /// As `Job::disagreement` takes it.
  std::optional<double> tolerance;
};

/// The job and the arguments must outlive it.
class TrialRunner {
 public:
  TrialRunner(const Job& job, const Arguments& arguments, TrialSettings settings);

  /// A candidate whose code is among the `known` is not run. Throws only where no expected results can be had.
  Trial run(const Candidate& candidate, const std::vector<std::size_t>& known = {});
  /// A hash of all that the trials depend on.
  std::size_t identity() const;

 private:
  void prepare();

  const Arguments& arguments_;
  TrialSettings settings_;
  std::string setup_;
  Child child_;
  bool isPrepared_ = false;
};

/// The child's side. Call it inside `onLargeStack`.
void serveTrials();

}  // namespace rise
