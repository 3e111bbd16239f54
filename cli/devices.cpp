// `rise devices`
#include <iostream>

#include "commands.hpp"
#include "core/log.hpp"
#include "executor/properties/survey.hpp"

namespace rise::cli {

int devicesCommand(const Request& request) {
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
