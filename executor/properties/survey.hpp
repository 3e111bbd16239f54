// Everything that the OpenCL platforms and devices tell of themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace rise {

struct Property {
  using Versions = std::vector<std::pair<std::string, std::string>>;
  /// Nothing where the query failed.
  using Value = std::variant<std::monostate, bool, std::uint64_t, std::string, std::vector<std::uint64_t>,
                             std::vector<std::string>, Versions>;

  /// `CL_DEVICE_NAME`
  std::string name;
  Value value;
  /// As `clinfo --raw` prints it.
  std::string raw;
  /// Where it stands in the listing for people, and how it reads there. Without a label it is left out.
  std::string section;
  std::string label;
  std::string text;
};

struct DeviceSurvey {
  std::string address;
  std::string name;
  bool isChosen = false;
  /// Nothing for a device that cannot be used.
  std::optional<std::vector<std::string>> capabilities;
  std::vector<Property> properties;
};

struct PlatformSurvey {
  std::string name;
  std::vector<Property> properties;
  std::vector<DeviceSurvey> devices;
};

struct Survey {
  std::vector<PlatformSurvey> platforms;
  /// What cannot be used or is not registered, and why.
  std::vector<std::string> notes;
  /// Where no device can be used, why that is.
  std::optional<std::string> failure;
};

enum class SurveyDepth { Names, Everything };

/// Marks the device that `selector` chooses. Throws where there are devices to use, and it fits none.
Survey surveyDevices(const std::string& selector, SurveyDepth depth);

/// The notes of a survey alone. Throws where no device can be used.
std::vector<std::string> openClNotes();

/// A tree of names.
std::string toList(const Survey& survey);
/// For people.
std::string toText(const Survey& survey);
/// One name and value a line.
std::string toRaw(const Survey& survey);
std::string toJson(const Survey& survey);

}  // namespace rise
