// The forms in which a survey is printed.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/support.hpp"
#include "executor/properties/survey.hpp"
#include "executor/wording.hpp"

namespace rise {
namespace {

using Json = nlohmann::ordered_json;

/// A label and its text, which is wrapped into a column.
std::string row(std::size_t indent, const std::string& label, const std::string& text) {
  constexpr std::size_t column = 32;
  constexpr std::size_t width = 110;
  std::string lines;
  std::string line = fmt::format("{:{}}{:{}}", "", indent, label, column - indent - 1);
  std::istringstream words(text);
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() > column && line.size() + word.size() >= width)
      lines += std::exchange(line, std::string(column - 1, ' ')) + '\n';
  }
  return lines + line + '\n';
}

std::string rows(std::size_t indent, std::vector<Property> properties) {
  std::erase_if(properties, [](const Property& property) { return property.label.empty(); });
  std::string text;
  std::string section;
  for (auto next = properties.begin(); next != properties.end();) {
    const Property& first = *next;
    if (first.section != std::exchange(section, first.section)) text += fmt::format("{:{}}{}\n", "", indent, section);
    std::vector<std::string> parts;
    for (; next != properties.end() && next->label == first.label && next->section == section; ++next)
      parts.push_back(next->text);
    text += row(section.empty() ? indent : indent + 2, first.label, joined(parts));
  }
  return text;
}

std::string heading(const DeviceSurvey& device) {
  return fmt::format("  Device {}: {}{}\n", device.address, device.name,
                     device.isChosen       ? "  (chosen)"
                     : device.capabilities ? ""
                                           : "  (cannot be used)");
}

std::string heading(const Survey& survey, const PlatformSurvey& platform) {
  return fmt::format("Platform {}: {}\n", &platform - survey.platforms.data(), platform.name);
}

std::string rawLine(const std::string& prefix, const std::string& name, const std::string& value) {
  return fmt::format("{:9}   {:46}  {}\n", prefix, name, value);
}

Json toJson(const std::vector<Property>& properties) {
  const auto convert = Overloaded{[](std::monostate) { return Json(); },
                                  [](const Property::Versions& versions) {
                                    return Json(mapped(versions, [](const auto& item) {
                                      return Json{{"name", item.first}, {"version", item.second}};
                                    }));
                                  },
                                  [](const auto& value) { return Json(value); }};
  Json object = Json::object();
  for (const Property& property : properties) object[property.name] = std::visit(convert, property.value);
  return object;
}

}  // namespace

std::string toList(const Survey& survey) {
  std::string text;
  for (const PlatformSurvey& platform : survey.platforms) {
    text += heading(survey, platform);
    for (const DeviceSurvey& device : platform.devices) text += heading(device);
  }
  return text;
}

std::string toText(const Survey& survey) {
  std::string text;
  for (const PlatformSurvey& platform : survey.platforms) {
    text += (text.empty() ? "" : "\n") + heading(survey, platform) + rows(2, platform.properties);
    for (const DeviceSurvey& device : platform.devices) {
      text += '\n' + heading(device);
      if (device.capabilities)
        text += row(4, "Capabilities", device.capabilities->empty() ? "none" : joined(*device.capabilities, " "));
      text += rows(4, device.properties);
    }
  }
  return text;
}

std::string toRaw(const Survey& survey) {
  std::string text = fmt::format("{:50}{}\n", "#PLATFORMS", survey.platforms.size());
  for (const PlatformSurvey& platform : survey.platforms) {
    const auto suffix = std::ranges::find(platform.properties, "CL_PLATFORM_ICD_SUFFIX_KHR", &Property::name);
    const std::string tag =
        suffix != platform.properties.end() ? suffix->raw : fmt::format("P{}", &platform - survey.platforms.data());
    text += '\n';
    for (const Property& property : platform.properties)
      text += rawLine("[" + tag + "/*]", property.name, property.raw);
    text += rawLine("[" + tag + "/*]", "#DEVICES", std::to_string(platform.devices.size()));
    for (const DeviceSurvey& device : platform.devices) {
      const std::string prefix = fmt::format("[{}/{}]", tag, &device - platform.devices.data());
      for (const Property& property : device.properties) text += rawLine(prefix, property.name, property.raw);
    }
  }
  return text;
}

std::string toJson(const Survey& survey) {
  const auto describe = [](const DeviceSurvey& device) {
    return Json{{"address", device.address},
                {"name", device.name},
                {"chosen", device.isChosen},
                {"usable", device.capabilities.has_value()},
                {"capabilities", device.capabilities.value_or(std::vector<std::string>())},
                {"properties", toJson(device.properties)}};
  };
  const auto platforms = mapped(survey.platforms, [&](const PlatformSurvey& platform) {
    return Json{{"name", platform.name},
                {"properties", toJson(platform.properties)},
                {"devices", mapped(platform.devices, describe)}};
  });
  return Json{{"platforms", platforms}, {"notes", survey.notes}}.dump(2, ' ', false, Json::error_handler_t::replace) +
         '\n';
}

}  // namespace rise
