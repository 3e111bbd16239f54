// Small runs of a program in the interpreter, against which its rewritten forms are compared.
#pragma once

#include "executor/job.hpp"

namespace rise {

struct Sample {
  Arguments arguments;
  std::vector<Tensor> results;
};

/// Roughly how many nodes the interpreter evaluates at these sizes.
double workOf(const Program& program, const SizeValues& sizes);

/// The same few runs each time, at sizes that the program accepts and on values of both signs where it takes those.
/// Each is as small as the program allows, and none takes more than `mostWork`; there may be none. The program is the
/// job's entry, with some sizes fixed.
std::vector<Sample> samplesOf(const Job& job, const Program& program, double mostWork);

/// `n=3 m=5`
std::string toString(const SizeValues& sizes);

}  // namespace rise
