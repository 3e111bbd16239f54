#include "executor/timing.hpp"

#include <algorithm>

#include "executor/job.hpp"
#include "support/catch.hpp"

using namespace rise;

TEST_CASE("a timed run counts each launch of a host loop, and can be repeated", "[executor][timing]") {
  Devices devices;
  Options options;
  options.strategy = "id";
  options.specialisation = Specialisation::Generic;
  const Job job(Module::fromSource(
                    {"steps.rise", "def main(k: nat, xs: n.i32) = xs |> iterate(k, reverse >> mapGlobal(0, add(1)))"}),
                options, devices);
  const std::vector<std::string> words = {"201", "[1, 2, 3]"};
  const Arguments arguments = readArguments(job.entry(), words);
  const Executable executable = job.build(job.compile(arguments.sizes));

  const Timing timing = measure(executable, arguments, 3);
  CHECK(timing.runs == 3);
  CHECK(std::ranges::count(timing.kernels, 201U, &KernelTiming::launches) >= 1);

  Execution execution(executable, arguments);
  for (int run = 0; run < 2; ++run) {
    execution.start();
    execution.finish();
    CHECK(toString(execution.results(job.resultLeaves())[0]) == "[204, 203, 202]");
  }
}
