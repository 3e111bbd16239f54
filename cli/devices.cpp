// `rise devices`
#include <iostream>

#include "commands.hpp"
#include "core/log.hpp"
#include "executor/properties/survey.hpp"

namespace rise::cli {

void addDevicesOptions(CLI::App& app, Request& request) {
  addText(app, "--device", "SEL", "Mark the device that this selects",
          [&](const std::string& word) { request.options.device = word; });
  addFlag(app, "-l,--list", "Print only their names", request.list);
  addFlag(app, "--raw", "Print one CL_... name and its value a line", request.raw);
  addFlag(app, "--json", "Print JSON", request.json);
}

int devicesCommand(const Request& request) {
  if (request.list + request.raw + request.json > 1)
    throw Diagnostic(Fault::Usage, {}, "give only one of --list, --raw and --json");
  const Survey survey =
      surveyDevices(request.options.device, request.list ? SurveyDepth::Names : SurveyDepth::Everything);
  std::cout << (request.list   ? toList(survey)
                : request.raw  ? toRaw(survey)
                : request.json ? toJson(survey)
                               : toText(survey))
            << std::flush;
  if (survey.failure) throw Diagnostic(Fault::Device, {}, *survey.failure);
  for (const std::string& note : survey.notes) log(LogLevel::Warn, "{}", note);
  return 0;
}

}  // namespace rise::cli
