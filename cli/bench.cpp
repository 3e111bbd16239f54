// `rise bench` and its two reports.
#include <fmt/core.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "executor/timing.hpp"
#include "executor/wording.hpp"

namespace rise::cli {
namespace {

struct Report {
  std::string device;
  SizeValues sizes;
  ParameterValues parameters;
  Timing timing;
  /// From the source to the kernels' text, and from that to the driver's program.
  double compileSeconds = 0;
  double buildSeconds = 0;
  bool wasCached = false;
};

Report benchmark(const Request& request) {
  Report report;
  Devices devices;
  std::optional<Job> job;
  report.compileSeconds =
      secondsOf([&] { job.emplace(Module::load(request.file), optionsForTiming(request), devices); });
  const Arguments arguments = argumentsForTiming(request, *job);
  report.sizes = arguments.sizes;
  if (request.options.backend == Backend::Interpreter) {
    report.device = "the interpreter";
    report.timing = measure([&] { job->run(arguments); }, request.runs);
    return report;
  }
  report.device = job->chosenDevice().name;
  Compiled compiled;
  report.compileSeconds += secondsOf([&] {
    const Candidate candidate = job->chosenCandidate(arguments.sizes);
    report.parameters = candidate.values;
    compiled = job->compile(job->scheduleAs(candidate, arguments.sizes).program, arguments.sizes);
  });
  std::optional<Executable> executable;
  report.buildSeconds = secondsOf([&] { executable = job->build(compiled); });
  report.wasCached = executable->wasCached();
  report.timing = measure(*executable, arguments, request.runs);
  return report;
}

void printJson(const Report& report, const Request& request) {
  using Json = nlohmann::ordered_json;
  const Timing& timing = report.timing;
  Json json = {{"median_us", timing.medianMicroseconds},
               {"min_us", timing.minimumMicroseconds},
               {"max_us", timing.maximumMicroseconds},
               {"runs", timing.runs},
               {"compile_ms", report.compileSeconds * 1e3},
               {"build_ms", report.buildSeconds * 1e3},
               {"cached", report.wasCached},
               {"kernels", timing.kernels.size()},
               {"device", report.device},
               {"parameters", report.parameters},
               {"sizes", Json::object()}};
  for (const auto& [size, value] : report.sizes) json["sizes"][size.name()] = value;
  if (request.kernels) {
    const auto ifTold = [](std::int64_t value) { return value < 0 ? Json() : Json(value); };
    Json& details = json["kernel_details"] = Json::array();
    for (const KernelTiming& kernel : timing.kernels) {
      details.push_back({{"name", kernel.name},
                         {"launches", kernel.launches},
                         {"median_us", kernel.microseconds},
                         {"gb_per_s", kernel.gigabytesPerSecond},
                         {"groups", kernel.range.groups},
                         {"work_group", kernel.range.work_group},
                         {"local_bytes", kernel.localBytes},
                         {"registers", ifTold(kernel.registers)},
                         {"spilled_bytes", ifTold(kernel.spilledBytes)}});
    }
  }
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void printText(const Report& report, const Request& request) {
  const Timing& timing = report.timing;
  std::cout << fmt::format("{:.1f} us (median of {}; {:.1f} to {:.1f}) on {}\n", timing.medianMicroseconds,
                           counted(timing.runs, "run"), timing.minimumMicroseconds, timing.maximumMicroseconds,
                           report.device)
            << fmt::format("{}; compiled in {:.1f} ms, {} in {:.1f} ms\n", counted(timing.kernels.size(), "kernel"),
                           report.compileSeconds * 1e3, report.wasCached ? "taken from the cache" : "built",
                           report.buildSeconds * 1e3);
  if (!report.parameters.empty()) std::cout << "with " << toString(report.parameters) << '\n';
  if (!request.kernels) return;
  const auto row = [](const auto&... cells) {
    std::cout << fmt::format("{:<24} {:>8} {:>10} {:>8} {:>16} {:>12} {:>8} {:>9} {:>8}\n", cells...);
  };
  const auto extents = [](const auto& sizes) { return fmt::format("{}x{}x{}", sizes[0], sizes[1], sizes[2]); };
  const auto ifTold = [](std::int64_t value) { return value < 0 ? "-" : std::to_string(value); };
  row("kernel", "launches", "us", "GB/s", "groups", "work-group", "local B", "registers", "spill B");
  for (const KernelTiming& kernel : timing.kernels) {
    row(kernel.name, kernel.launches, fmt::format("{:.1f}", kernel.microseconds),
        fmt::format("{:.1f}", kernel.gigabytesPerSecond), extents(kernel.range.groups),
        extents(kernel.range.work_group), kernel.localBytes, ifTold(kernel.registers), ifTold(kernel.spilledBytes));
  }
}

}  // namespace

Options optionsForTiming(const Request& request) {
  Options options = request.options;
  if (request.inputs.empty() && options.specialisation == Specialisation::Generic) options.sizes.clear();
  return options;
}

Arguments argumentsForTiming(const Request& request, const Job& job) {
  const SizeValues sizes = sizesNamed(job.entry(), request.options.sizes);
  return request.inputs.empty() ? randomArguments(job.entry(), sizes)
                                : readArguments(job.entry(), request.inputs, sizes);
}

int benchCommand(const Request& request) {
  (request.json ? printJson : printText)(benchmark(request), request);
  return 0;
}

}  // namespace rise::cli
