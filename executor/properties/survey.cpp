#include "executor/properties/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <sstream>

#include "core/support.hpp"
#include "executor/device.hpp"
#include "executor/properties/table.hpp"
#include "executor/wording.hpp"
#include "runtime/opencl/capabilities.hpp"
#include "runtime/opencl/objects.hpp"

namespace rise {
namespace {

using namespace runtime::opencl;

/// The bytes of a property. It fails as the runtime does.
using Query = std::function<std::vector<char>(cl_uint)>;

template <class Item>
std::vector<Item> itemsIn(const std::vector<char>& bytes) {
  std::vector<Item> items(bytes.size() / sizeof(Item));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(Item));
  return items;
}

std::uint64_t numberIn(const std::vector<char>& bytes) {
  if (bytes.size() >= sizeof(cl_ulong)) return itemsIn<cl_ulong>(bytes).front();
  return bytes.size() >= sizeof(cl_uint) ? itemsIn<cl_uint>(bytes).front() : 0;
}

std::string textIn(std::span<const char> bytes) { return {bytes.begin(), std::ranges::find(bytes, '\0')}; }

std::string inUnits(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  std::string text = counted(bytes, "byte");
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    amount /= 1024;
    if (amount >= 1) text = fmt::format("{:.4g} {}", amount, unit);
  }
  return text;
}

std::string versionText(cl_version version) {
  return fmt::format("{}.{}.{}", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version), CL_VERSION_PATCH(version));
}

struct Reading {
  Property::Value value;
  std::string raw;
  std::string text;
};

/// A value that no constant stands for is shown as a number.
Reading readConstants(const PropertyRow& row, const std::vector<std::uint64_t>& values) {
  std::vector<std::string> names;
  std::vector<std::string> words;
  for (const std::uint64_t value : values) {
    const auto found = std::ranges::find(row.constants, value, &NamedConstant::value);
    names.emplace_back(found != row.constants.end() ? std::string(found->name) : fmt::format("{:#x}", value));
    words.emplace_back(found != row.constants.end() ? found->words : names.back());
  }
  return {names, joined(names, " | "), joined(words)};
}

Reading readFlags(const PropertyRow& row, std::uint64_t bits) {
  std::vector<std::uint64_t> values;
  for (const NamedConstant& flag : row.constants) {
    if ((bits & flag.value) != 0) values.push_back(flag.value);
  }
  return readConstants(row, values);
}

Reading readWords(const std::string& text) {
  std::string spaced = text;
  std::ranges::replace(spaced, ';', ' ');
  std::vector<std::string> words;
  std::istringstream stream(spaced);
  for (std::string word; stream >> word;) words.push_back(word);
  return {words, text, joined(words, " ")};
}

Reading readVersions(const std::vector<char>& bytes) {
  Property::Versions versions;
  std::vector<std::string> raw;
  std::vector<std::string> texts;
  for (const cl_name_version& item : itemsIn<cl_name_version>(bytes)) {
    const auto& [name, version] = versions.emplace_back(textIn(item.name), versionText(item.version));
    raw.push_back(fmt::format("{}:{:#x}", name, item.version));
    texts.push_back(name == "OpenCL C" ? version : name);
  }
  return {versions, joined(raw, " "), joined(texts, " ")};
}

Reading readUuid(const std::vector<char>& bytes) {
  std::string text;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const bool startsGroup = index >= 4 && index <= 10 && index % 2 == 0;
    text += fmt::format("{}{:02x}", startsGroup ? "-" : "", static_cast<unsigned char>(bytes[index]));
  }
  return {text, text, text};
}

Reading read(const PropertyRow& row, const std::vector<char>& bytes) {
  const std::uint64_t number = numberIn(bytes);
  const std::string text = textIn(bytes);
  const std::string hex = number == 0 ? "0" : fmt::format("{:#x}", number);
  const auto sizes = mapped(itemsIn<std::size_t>(bytes), [](std::size_t size) { return std::uint64_t{size}; });
  switch (row.form) {
    case PropertyForm::Text: break;
    case PropertyForm::Words: return readWords(text);
    case PropertyForm::Boolean: return {number != 0, number != 0 ? "CL_TRUE" : "CL_FALSE", number != 0 ? "yes" : "no"};
    case PropertyForm::Number: return {number, std::to_string(number), std::to_string(number)};
    case PropertyForm::Bytes: return {number, std::to_string(number), inUnits(number)};
    case PropertyForm::Hex: return {number, hex, hex};
    case PropertyForm::Version: return {versionText(number), hex, versionText(number)};
    case PropertyForm::Sizes: {
      const auto texts = mapped(sizes, [](std::uint64_t size) { return std::to_string(size); });
      return {sizes, joined(texts, " "), joined(texts, " x ")};
    }
    case PropertyForm::Flags: return readFlags(row, number);
    case PropertyForm::Choices: return readConstants(row, sizes);
    case PropertyForm::Choice: {
      Reading reading = readConstants(row, {number});
      reading.value = reading.raw;
      return reading;
    }
    case PropertyForm::Versions: return readVersions(bytes);
    case PropertyForm::Uuid: return readUuid(bytes);
  }
  return {text, text, text};
}

/// Empty where the query fails.
std::string textOf(const Query& query, cl_uint property) {
  try {
    return textIn(query(property));
  } catch (const rise_error&) {
    return {};
  }
}

/// Asks only what the subject's version and extensions offer. A query that fails is shown in its place.
std::vector<Property> readAll(std::span<const PropertySection> sections, const Query& query, cl_uint versionProperty,
                              cl_uint extensionsProperty) {
  const int version = std::max(versionIn(textOf(query, versionProperty)), 10);
  const std::string extensions = textOf(query, extensionsProperty);
  std::vector<Property> properties;
  for (const PropertySection& section : sections) {
    for (const PropertyRow& row : section.rows) {
      if (version < row.since && (row.extension.empty() || !lists(extensions, row.extension))) continue;
      Reading reading;
      try {
        reading = read(row, query(row.id));
      } catch (const rise_error& error) {
        reading.raw = reading.text = "<" + error.message.substr(0, error.message.find('\n')) + ">";
      }
      properties.push_back({std::string(row.name), std::move(reading.value), std::move(reading.raw),
                            std::string(section.title), std::string(row.label),
                            fmt::format(fmt::runtime(row.pattern), reading.text.empty() ? "none" : reading.text)});
    }
  }
  return properties;
}

std::vector<char> askKernel(cl_platform_id platform, cl_device_id device, cl_kernel_work_group_info property) {
  const auto context = createContext(platform, device);
  const char* source = "kernel void twice(global float* x) { x[get_global_id(0)] *= 2.0f; }";
  const Handle<cl_program, &Api::clReleaseProgram> program(
      create("clCreateProgramWithSource", api().clCreateProgramWithSource, context.get(), 1, &source, nullptr));
  check(api().clBuildProgram(program.get(), 1, &device, "-w", nullptr, nullptr), "clBuildProgram");
  const Handle<cl_kernel, &Api::clReleaseKernel> kernel(
      create("clCreateKernel", api().clCreateKernel, program.get(), "twice"));
  return queryList<char>(api().clGetKernelWorkGroupInfo, kernel.get(), device, property);
}

DeviceSurvey surveyDevice(cl_platform_id platform, cl_device_id device, SurveyDepth depth) {
  const Query query = [&](cl_uint property) {
    return property == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
               ? askKernel(platform, device, property)
               : queryList<char>(api().clGetDeviceInfo, device, property);
  };
  DeviceSurvey survey{.name = textOf(query, CL_DEVICE_NAME)};
  if (depth == SurveyDepth::Everything)
    survey.properties = readAll(deviceProperties(), query, CL_DEVICE_VERSION, CL_DEVICE_EXTENSIONS);
  return survey;
}

PlatformSurvey surveyPlatform(cl_platform_id platform, SurveyDepth depth) {
  const Query query = [&](cl_uint property) { return queryList<char>(api().clGetPlatformInfo, platform, property); };
  PlatformSurvey survey{textOf(query, CL_PLATFORM_NAME),
                        readAll(platformProperties(), query, CL_PLATFORM_VERSION, CL_PLATFORM_EXTENSIONS)};
  std::vector<cl_device_id> devices;
  // The notes tell of a platform that does not list its devices.
  rise_error_free(runtime::guarded([&] { devices = listDevices(platform); }));
  for (cl_device_id device : devices) survey.devices.push_back(surveyDevice(platform, device, depth));
  return survey;
}

std::vector<std::string> namesOfCapabilities(const rise_device_info& device) {
  std::vector<std::string> names;
  for (const CapabilityName& named : capabilityNames) {
    if ((device.capabilities & named.capability) != 0) names.emplace_back(named.word);
  }
  return names;
}

}  // namespace

Survey surveyDevices(const std::string& selector, SurveyDepth depth) {
  Survey survey;
  std::vector<cl_platform_id> platforms;
  rise_error_free(runtime::guarded([&] { platforms = listPlatforms(); }));
  for (cl_platform_id platform : platforms) {
    const std::size_t index = survey.platforms.size();
    auto& found = survey.platforms.emplace_back(surveyPlatform(platform, depth)).devices;
    for (std::size_t device = 0; device < found.size(); ++device)
      found[device].address = fmt::format("{}:{}", index, device);
  }
  rise_devices usable;
  if (const Owned<rise_error, rise_error_free> error{runtime::guarded([&] { usable = findDevices(); })}) {
    survey.failure = error->message;
    return survey;
  }
  std::size_t chosen = 0;
  throwIfFailed(rise_devices_choose(&usable, selector.c_str(), &chosen));
  for (const auto& device : usable.all) {
    DeviceSurvey& entry = survey.platforms.at(device->info.platform_index).devices.at(device->info.device_index);
    entry.isChosen = device == usable.all[chosen];
    entry.capabilities = namesOfCapabilities(device->info);
  }
  survey.notes = runtime::obstacles(usable);
  return survey;
}

std::vector<std::string> openClNotes() {
  return runtime::obstacles(*make<Owned<rise_devices, rise_devices_free>>(rise_devices_find, RISE_OPENCL));
}

}  // namespace rise
