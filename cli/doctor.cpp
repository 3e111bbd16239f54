// `rise doctor`
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "core/log.hpp"
#include "executor/child.hpp"
#include "executor/doctor/examination.hpp"
#include "executor/files/contents.hpp"
#include "executor/properties/survey.hpp"
#include "executor/testing/test_runner.hpp"

namespace rise::cli {
namespace {

using namespace doctor;

std::vector<Case> chosenCases(const Request& request) {
  std::vector<Case> cases =
      request.testPaths.empty() || request.doctor.addsBuiltIn ? builtInCases() : std::vector<Case>();
  std::ranges::move(loadCases(request.testPaths), std::back_inserter(cases));
  const auto matches = searchFor(request.filter);
  std::erase_if(cases, [&](const Case& test) { return !matches(test.name); });
  if (cases.empty()) userError({}, "no case fits the filter", {"`rise doctor --list` names them"});
  return cases;
}

std::vector<const rise_device_info*> chosenDevices(Devices& devices, const std::vector<std::string>& selectors) {
  std::vector<const rise_device_info*> chosen = devices.all(RISE_OPENCL);
  // Choosing explains a selector that fits nothing.
  for (const std::string& selector : selectors) devices.choose(RISE_OPENCL, selector);
  std::erase_if(chosen, [&](const rise_device_info* device) {
    return !selectors.empty() && std::ranges::none_of(selectors, [&](const std::string& selector) {
      return rise_device_fits(device, selector.c_str()) != 0;
    });
  });
  return chosen;
}

void checkOutputs(const std::vector<std::filesystem::path>& outputs) {
  for (const std::filesystem::path& path : outputs) {
    if (path.extension() != ".json" && path.extension() != ".html") {
      throw Diagnostic(Fault::Usage, {}, "the name of a report ends in .json or .html, unlike " + path.string());
    }
    PendingFiles::placeFor(path);
  }
}

void write(const Report& report, const std::vector<std::filesystem::path>& outputs) {
  PendingFiles files;
  for (const std::filesystem::path& path : outputs)
    files.add(path, {path.extension() == ".json" ? toJson(report) : toHtml(report)});
  files.commit();
}

/// A fault that the compiler keeps clear of does no harm to its users.
bool isHarmful(const Result& result) { return result.isFault() && result.avoided.empty(); }

}  // namespace

int doctorCommand(const Request& request) {
  const DoctorRequest& asked = request.doctor;
  if (asked.serves) {
    // The parent should see the signal itself.
    for (const int signal : crashSignals) std::signal(signal, SIG_DFL);
    serveCases();
    return 0;
  }
  if (request.list || asked.shows) {
    for (const Case& test : chosenCases(request)) {
      std::cout << (asked.shows ? fmt::format("// {}\n{}", test.name, test.source)
                                : fmt::format("{:26} {}\n", test.name, test.description));
    }
    return 0;
  }
  checkOutputs(request.outputs);
  Report report;
  const auto add = [&](DeviceReport device) {
    if (!request.json) std::cout << (report.empty() ? "" : "\n") << toText(device) << std::flush;
    report.push_back(std::move(device));
  };
  for (const std::filesystem::path& path : asked.reports) std::ranges::for_each(readReport(path), add);
  if (asked.reports.empty()) {
    const std::vector<Case> cases = chosenCases(request);
    Devices devices;
    for (const std::string& note : openClNotes()) log(LogLevel::Warn, "{}", note);
    for (const rise_device_info* device : chosenDevices(devices, asked.devices)) {
      add(examine(*device, cases, {{thisProgram, "doctor", "--serve"}, asked.seconds, asked.jobs}));
    }
  }
  if (request.json) std::cout << toJson(report);
  write(report, request.outputs);
  const auto hasHarm = [](const DeviceReport& device) { return std::ranges::any_of(device.results, isHarmful); };
  if (asked.reports.empty() && std::ranges::any_of(report, hasHarm))
    throw Diagnostic(Fault::Device, {}, "a driver did not pass its tests");
  return 0;
}

}  // namespace rise::cli
