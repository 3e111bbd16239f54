// What became of the cases on some devices. It tells of devices and drivers, and of nothing else on the machine.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rise::doctor {

enum class Outcome {
  Passed,
  Skipped,  ///< The device does not claim to have what the case needs
  Wrong,
  Failed,  ///< The driver gave an error
  Crashed,
  Hung
};

std::string nameOf(Outcome outcome);

struct Result {
  std::string name;
  std::string description;
  std::string avoided;
  Outcome outcome = Outcome::Passed;
  std::string detail;

  bool isFault() const { return outcome > Outcome::Skipped; }
};

struct DeviceReport {
  std::string name;
  std::string platform;
  std::string version;
  std::string driver;
  std::vector<Result> results;

  std::size_t count(Outcome outcome) const;
  /// `40 of 41 passed, 2 skipped`
  std::string score() const;
};

using Report = std::vector<DeviceReport>;

/// The score, and each case that did not pass.
std::string toText(const DeviceReport& device);
std::string toJson(const Report& report);
/// A table of cases by devices.
std::string toHtml(const Report& report);
/// Reads what `toJson` wrote.
Report readReport(const std::filesystem::path& path);

}  // namespace rise::doctor
