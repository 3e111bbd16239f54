#include "executor/doctor/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/support.hpp"
#include "executor/files/contents.hpp"
#include "executor/html.hpp"

namespace rise::doctor {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 6> outcomeNames = {"passed", "skipped", "wrong", "failed", "crashed", "hung"};
constexpr std::string_view formatName = "rise-doctor-1";

constexpr std::string_view style = R"(table { border-collapse: collapse; }
th, td { border: 1px solid #d0d7de; padding: 0.3em 0.6em; text-align: left; vertical-align: top; max-width: 34em; }
thead th { position: sticky; top: 0; background: #f6f8fa; }
small { display: block; font-weight: normal; color: #59636e; }
.passed { background: #dafbe1; }
.skipped { color: #59636e; }
.wrong, .failed, .crashed, .hung { background: #ffdcd7; }
)";

std::size_t attempted(const DeviceReport& device) { return device.results.size() - device.count(Outcome::Skipped); }

std::string cell(const DeviceReport& device, const std::string& name) {
  const auto result = std::ranges::find(device.results, name, &Result::name);
  if (result == device.results.end()) return "<td></td>";
  const std::string outcome = nameOf(result->outcome);
  if (result->detail.empty()) return fmt::format(R"(<td class="{0}">{0}</td>)", outcome);
  return fmt::format(R"(<td class="{0}"><details><summary>{0}</summary><pre>{1}</pre>{2}</details></td>)", outcome,
                     escapedHtml(result->detail), escapedHtml(result->isFault() ? result->avoided : ""));
}

Result resultOf(const Json& item, const std::filesystem::path& path) {
  const std::string outcome = item.at("outcome");
  const auto* named = std::ranges::find(outcomeNames, outcome);
  if (named == outcomeNames.end()) cannotRead(path, "'" + outcome + "' is no outcome of a case");
  return {item.at("name"), item.at("description"), item.at("avoided"),
          static_cast<Outcome>(named - outcomeNames.begin()), item.at("detail")};
}

}  // namespace

std::string nameOf(Outcome outcome) { return std::string(outcomeNames[static_cast<std::size_t>(outcome)]); }

std::size_t DeviceReport::count(Outcome outcome) const {
  return std::ranges::count(results, outcome, &Result::outcome);
}

std::string DeviceReport::score() const {
  const std::size_t skipped = count(Outcome::Skipped);
  return fmt::format("{} of {} passed{}", count(Outcome::Passed), attempted(*this),
                     skipped == 0 ? "" : fmt::format(", {} skipped", skipped));
}

std::string toText(const DeviceReport& device) {
  std::string text = fmt::format("{}: {}\n  {}, driver {}\n  {}\n", device.name, device.score(), device.platform,
                                 device.driver, device.version);
  for (const Result& result : device.results) {
    if (result.outcome == Outcome::Passed) continue;
    text += fmt::format("  {:8} {}\n", nameOf(result.outcome), result.name);
    std::istringstream lines(result.isFault() ? result.description + '\n' + result.detail + '\n' + result.avoided : "");
    for (std::string line; std::getline(lines, line);) text += line.empty() ? "" : fmt::format("{:11}{}\n", "", line);
  }
  return text;
}

std::string toJson(const Report& report) {
  const auto describe = [](const Result& result) {
    return Json{{"name", result.name},
                {"outcome", nameOf(result.outcome)},
                {"detail", result.detail},
                {"description", result.description},
                {"avoided", result.avoided}};
  };
  const auto devices = mapped(report, [&](const DeviceReport& device) {
    return Json{{"name", device.name},
                {"platform", device.platform},
                {"version", device.version},
                {"driver", device.driver},
                {"passed", device.count(Outcome::Passed)},
                {"total", attempted(device)},
                {"cases", mapped(device.results, describe)}};
  });
  return Json{{"format", formatName}, {"devices", devices}}.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string toHtml(const Report& report) {
  std::string body = "<table>\n<thead><tr><th>Case</th>";
  std::vector<const Result*> rows;
  for (const DeviceReport& device : report) {
    body += fmt::format("<th>{}<small>{}, driver {}</small><small>{}</small>{}</th>", escapedHtml(device.name),
                        escapedHtml(device.platform), escapedHtml(device.driver), escapedHtml(device.version),
                        device.score());
    for (const Result& result : device.results) {
      if (std::ranges::count(rows, result.name, &Result::name) == 0) rows.push_back(&result);
    }
  }
  body += "</tr></thead>\n";
  for (const Result* row : rows) {
    body += fmt::format("<tr><th>{}<small>{}</small></th>", escapedHtml(row->name), escapedHtml(row->description));
    for (const DeviceReport& device : report) body += cell(device, row->name);
    body += "</tr>\n";
  }
  return htmlPage("OpenCL drivers", style, body + "</table>\n");
}

Report readReport(const std::filesystem::path& path) {
  try {
    const Json whole = Json::parse(asText(readFile(path)));
    if (whole.at("format") != formatName) cannotRead(path, "it is not a report of this version of `rise doctor`");
    return mapped(whole.at("devices"), [&](const Json& device) {
      return DeviceReport{device.at("name"), device.at("platform"), device.at("version"), device.at("driver"),
                          mapped(device.at("cases"), [&](const Json& item) { return resultOf(item, path); })};
    });
  } catch (const Json::exception& error) {
    cannotRead(path, std::string("it is not a report of `rise doctor`: ") + error.what());
  }
}

}  // namespace rise::doctor
