// Judges candidates: first whether their results are right, then how fast they run.
#pragma once

#include "executor/inspection/samples.hpp"
#include "executor/search/trial.hpp"

namespace rise {

/// The job and the arguments must outlive it.
class Examiner {
 public:
  /// Works out the expected results: in the interpreter or, where that would take too long, by `auto` on the device.
  Examiner(const Job& job, const Arguments& arguments, std::optional<double> tolerance);

  Trial examine(const Candidate& candidate, const std::vector<std::size_t>& known) const;

 private:
  std::optional<std::string> faultOnSamples(const Candidate& candidate) const;
  void runOnDevice(const Compiled& compiled, Trial& trial) const;

  const Job& job_;
  const Arguments& arguments_;
  std::optional<double> tolerance_;
  std::vector<Tensor> expected_;
  std::vector<Sample> samples_;
};

}  // namespace rise
