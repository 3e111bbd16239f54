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

void addDoctorOptions(CLI::App& app, Request& request) {
  DoctorRequest& asked = request.doctor;
  addWords(app, "PATH", "Your own .cl cases, or folders of them (default: the built-in cases)",
           [&](const std::string& word) { request.testPaths.emplace_back(word); });
  addFlag(app, "--built-in", "Run the built-in cases as well as your own", asked.addsBuiltIn);
  addTexts(app, "--device", "SEL", "Only the devices that fit; repeatable (default: all)",
           [&](const std::string& word) { asked.devices.push_back(word); });
  addText(app, "--filter", "REGEX", "Only the cases whose name matches",
          [&](const std::string& word) { request.filter = word; });
  addReal(app, "--timeout", "Seconds after which a case has hung (default: 60)", 0.001,
          [&](double seconds) { asked.seconds = seconds; });
  addInteger(app, "-j,--jobs", "Cases at once (default: one to a core, up to 8)", 1,
             [&](int jobs) { asked.jobs = jobs; });
  addFlag(app, "--json", "Print JSON", request.json);
  addTexts(app, "-o,--output", "OUT", "Write the report to a .json or .html file; repeatable",
           [&](const std::string& word) { request.outputs.emplace_back(word); });
  addWords(app, "--merge", "Run nothing, and join these JSON reports",
           [&](const std::string& word) { asked.reports.emplace_back(word); });
  addFlag(app, "-l,--list", "Print the cases' names", request.list);
  addFlag(app, "--show", "Print the cases' source", asked.shows);
}

int serveCasesCommand(const Request& /*request*/) {
  // The parent should see the signal itself.
  for (const int signal : crashSignals) std::signal(signal, SIG_DFL);
  serveCases();
  return 0;
}

int doctorCommand(const Request& request) {
  const DoctorRequest& asked = request.doctor;
  const bool choosesCases = !request.testPaths.empty() || !request.filter.empty() || request.list || asked.shows;
  if (!asked.reports.empty() && (choosesCases || !asked.devices.empty()))
    throw Diagnostic(Fault::Usage, {}, "--merge takes whole reports, and no choice of cases or devices");
  if ((request.list || asked.shows) && (request.json || !request.outputs.empty()))
    throw Diagnostic(Fault::Usage, {}, "--list and --show make no report");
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
      add(examine(*device, cases, {{thisProgram, "serve-cases"}, asked.seconds, asked.jobs}));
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
